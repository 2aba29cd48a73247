# The library embeds this program. The installed copy is for systems that forbid running a memfd.
add_executable(mcp-keeper main.c guard.c launch.c tree.c)
target_compile_definitions(mcp-keeper PRIVATE _GNU_SOURCE)
target_compile_options(mcp-keeper PRIVATE -Os)
target_link_options(mcp-keeper PRIVATE -s)
# As an expression, the folder gets no configuration's name added.
set_target_properties(mcp-keeper PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
install(TARGETS mcp-keeper DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/mcpkeep)
