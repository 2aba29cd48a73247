// Paths, seen from a caller's directory and home and never from our own.
#pragma once

#include <string>
#include <string_view>

#include "base/launch.hpp"

namespace mcpkeep::config {

// The variable's value, or "" if it is not set.
std::string_view value_of(const Environment& environment, std::string_view name);

// `path` as seen from the absolute `base`, without `.` and doubled slashes. A `..` is resolved
// only if the path exists, since its meaning depends on the links before it.
std::string resolved(std::string_view base, std::string_view path);

std::string_view folder_of(std::string_view path);
std::string_view base_name(std::string_view path);

// Whether the text is `~` or starts with `~/`.
bool starts_at_home(std::string_view text);
// Replaces such a `~`, if HOME is set.
std::string with_home(std::string_view text, const Environment& environment);

// $XDG_CONFIG_HOME or ~/.config, or "" if there is no home.
std::string config_home(const Environment& environment);

// Whether it starts as `C:\`, `C:/` or `.\name` do.
bool is_windows_path(std::string_view path);

// Whether it is such as /dev/stdin, which means something else to each process.
bool is_descriptor(std::string_view path);

bool exists(const std::string& path);
bool is_regular_file(const std::string& path);

// A text that differs once the file has been changed, replaced or removed.
std::string stamp_of_file(const std::string& path);

}  // namespace mcpkeep::config
