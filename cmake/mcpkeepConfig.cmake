include("${CMAKE_CURRENT_LIST_DIR}/mcpkeepTargets.cmake")
