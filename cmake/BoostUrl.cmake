# Boost.URL, for the base layer.
#
# Boost 1.81 ships its source as a header, which is compiled here. That spares each attached client
# a shared library, and Debian's static one cannot go into libmcpkeep, since it is not
# position-independent. Later releases have only the compiled library.
if(Boost_VERSION VERSION_LESS 1.82)
  file(CONFIGURE OUTPUT boost_url.cpp CONTENT "#include <boost/url/src.hpp>\n")
  add_library(mcpkeep_boost_url STATIC EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/boost_url.cpp)
  target_link_libraries(mcpkeep_boost_url PUBLIC Boost::headers mcpkeep_sanitizers)
  target_link_libraries(mcpkeep_base PRIVATE mcpkeep_boost_url)
else()
  find_package(Boost REQUIRED CONFIG COMPONENTS url)
  target_link_libraries(mcpkeep_base PRIVATE Boost::url)
endif()
