// The messages between a shell command and the daemon. Both are of the same build.
//
//   >  {"request":"job",…}
//   <  {"ready":true}
//   >  {"go":true}, and later perhaps {"signal":2}
//   <  any number of {"say":N,…}, and then {"done":true,"code":N}
//
// Nothing is done before "go", so until then the command may still do the work itself.
#pragma once

#include "config/load/request.hpp"
#include "shell/request.hpp"

namespace mcpkeep::app {

inline constexpr std::string_view shell_request_line = "job";

std::string encode_shell_request(const ShellOptions& options,
                                 const config::LoadRequest& load_request);
ShellOptions shell_options_of(json::View request);

std::string encode_saying(Output::Say what, std::string_view text);
void repeat_saying(json::View saying, Output& output);

}  // namespace mcpkeep::app
