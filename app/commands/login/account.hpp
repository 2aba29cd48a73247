// What `login` and `logout` share.
#pragma once

#include <string>

#include "config/config.hpp"
#include "oauth/store.hpp"

namespace mcpkeep::app {

// The entry of that name, if it can have a login. An error is a whole sentence.
Result<Remote> remote_with_login(const config::Config& config, const std::string& name);

// Waits for any refresh that another process has under way.
Result<Fd> lock_login(const oauth::Store& store);

}  // namespace mcpkeep::app
