# A project of its own. With mcpkeep installed in PREFIX:
#   cmake -S examples/embed -B build/embed -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/embed
cmake_minimum_required(VERSION 3.16)
project(embed LANGUAGES CXX)

find_package(mcpkeep 0.1 REQUIRED)

add_executable(embed embed.cpp)
target_link_libraries(embed PRIVATE mcpkeep::mcpkeep)
