# The native programs that bench/run.py drives.
add_custom_target(bench)
foreach(name echo load relay scan)
  add_executable(bench-${name} ${name}.cpp)
  target_link_libraries(bench-${name} PRIVATE mcpkeep_json)
  add_dependencies(bench bench-${name})
endforeach()
