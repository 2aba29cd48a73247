// Loads a shared library at run time. It is never unloaded.
#pragma once

#include "base/result.hpp"

namespace mcpkeep::io {

// The error is in the system's words.
Result<void*> load_library(const char* name);
// Null if the library has no such symbol.
void* find_symbol(void* library, const char* name);

}  // namespace mcpkeep::io
