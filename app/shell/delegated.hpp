// The command's side of a job that the daemon carries out.
#pragma once

#include "config/load/request.hpp"
#include "daemon/client/control_client.hpp"
#include "os/io/loop.hpp"
#include "shell/request.hpp"

namespace mcpkeep::app {

// A line to a daemon that is ready to begin, if one is running. None is started. It blocks.
Result<daemon::Line, daemon::NoLine> offer_to_daemon(const Assignment& assignment,
                                                     const config::Recipe& recipe);

// `instead` is called from the loop if the daemon turns out not to have begun.
std::unique_ptr<Job> delegated_job(io::Loop& loop, daemon::Line line, const Assignment& assignment,
                                   Audience& audience, std::function<void()> instead);

}  // namespace mcpkeep::app
