#include <dlfcn.h>

#include "os/io/shared_library.hpp"

namespace mcpkeep::io {

Result<void*> load_library(const char* name) {
  void* const library = ::dlopen(name, RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return Error{::dlerror()};
  return library;
}

void* find_symbol(void* library, const char* name) {
  return ::dlsym(library, name);
}

}  // namespace mcpkeep::io
