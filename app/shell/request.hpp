// A shell request is the work of `call` or `tools`. It is the same in the command's own process and
// in the daemon: it is given a gateway and an output. Loop thread only.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/console.hpp"
#include "gateway/gateway.hpp"
#include "tool_schema/arguments.hpp"

namespace mcpkeep::app {

// What the command line asks for.
struct ShellOptions {
  enum class Kind { call, tools };

  Kind kind;
  std::optional<std::string> server;
  std::optional<std::string> tool;
  Arguments arguments;
  std::optional<Duration> timeout;
  bool refresh = false;
  bool json = false;
  bool verbose = false;
  Style style;
};

class Output {
 public:
  enum class Say {
    text,      // for stdout, and printable
    json,      // likewise
    result,    // a tool's
    line,      // for stderr
    mention,   // likewise, but it may be left out
    status,    // for a terminal alone
    progress,  // a status, or without a terminal a mention
  };

  virtual void say(Say what, std::string_view text) = 0;
  // The first exit code counts. The request is not destroyed inside this call.
  virtual void finish(int code) = 0;
  // Whether the servers end when the request does.
  virtual bool ends_servers() const = 0;

 protected:
  ~Output() = default;
};

class ShellRequest : Pinned {
 public:
  virtual ~ShellRequest() = default;
  virtual void begin() = 0;
  // It leads to `finish`.
  virtual void interrupt(int signal) = 0;
};

// The arguments must outlive the request.
std::unique_ptr<ShellRequest> make_shell_request(ShellOptions& options, gateway::Gateway& gateway,
                                                 Output& output);

// Changes the config as the options say.
void adjust(config::Config& config, const ShellOptions& options);

// Explains it on stderr. Returns the JSON object that says the same.
std::string tell_failure(Output& output, Failure failure);

}  // namespace mcpkeep::app
