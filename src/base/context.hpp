// What the layers that do no I/O need from the runtime, which outlives them.
#pragma once

#include "base/budget.hpp"
#include "base/clock.hpp"
#include "base/limits.hpp"
#include "base/log.hpp"

namespace mcpkeep {

struct Context {
  Clock& clock;
  Budget& budget;
  const Limits& limits;
  Log log;
  // Gets whole lines of the server's stderr, with its secrets masked and without the last LF.
  std::function<void(std::string lines)> on_stderr;

  Context about(std::string server) const {
    return {clock, budget, limits, log.about(std::move(server))};
  }
};

}  // namespace mcpkeep
