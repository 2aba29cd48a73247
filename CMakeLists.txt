cmake_minimum_required(VERSION 3.25)
project(mcpkeep VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A supervisor and gateway for MCP servers")

option(MCPKEEP_TESTS "Build the tests and the fuzz targets" OFF)
option(MCPKEEP_BENCH "Build the benchmark" OFF)
option(MCPKEEP_LIBFUZZER "Link the fuzz targets with libFuzzer (needs Clang)" OFF)
option(MCPKEEP_WERROR "Treat warnings as errors" OFF)
set(MCPKEEP_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

include(GNUInstallDirs)
include(cmake/Flags.cmake)

find_package(Threads REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG)
find_package(fmt 9 REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(CURL 7.80 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)

add_subdirectory(keeper)
add_subdirectory(src)
add_subdirectory(app)

if(MCPKEEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(fuzz)
endif()

if(MCPKEEP_BENCH)
  add_subdirectory(bench)
endif()
