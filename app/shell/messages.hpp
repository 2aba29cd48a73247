// What a command and the daemon say to each other about a job. Both are of one build.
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

inline constexpr std::string_view job_request = "job";

std::string encode_job(const Assignment& assignment, const config::Recipe& recipe);
Assignment assignment_of(json::View request);

std::string encode_saying(Audience::Say what, std::string_view text);
void repeat_saying(json::View saying, Audience& audience);

}  // namespace mcpkeep::app
