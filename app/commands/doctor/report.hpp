// `doctor`'s report, for people and as JSON. Neither form shows an argument or a variable's value.
#pragma once

#include <string>
#include <vector>

#include "commands/doctor/findings.hpp"
#include "commands/doctor/hosts.hpp"
#include "commands/doctor/running.hpp"

namespace mcpkeep::app::doctor {

struct Report {
  std::vector<FileFinding> files;
  std::vector<Duplicates> duplicates;
  std::vector<Running> running;
  HostFindings hosts;

  bool is_healthy() const;
  std::string text() const;
  std::string json() const;
};

}  // namespace mcpkeep::app::doctor
