// mcpkeep manual: the man page, made from the commands' descriptions.
#include <fmt/core.h>

#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/command_line.hpp"

namespace mcpkeep::app {
namespace {

constexpr std::string_view manual_opening = R"(.nh
.ad l
.SH NAME
mcpkeep \- supervisor and gateway for MCP servers
.SH SYNOPSIS
.B mcpkeep
.I COMMAND
.RI [ OPTIONS ]
.br
.B mcpkeep
.RI [ COMMAND ]
.B \-\-help
.br
.B mcpkeep \-\-version
.SH DESCRIPTION
mcpkeep reads the mcp.json that you already have, starts each server when it is needed, shares it
between clients, says why it died, and leaves no process behind.
.SH COMMANDS
)";

constexpr std::string_view manual_ending = R"(.SH EXIT STATUS
0 is success, 1 a failure, and 2 a mistake in the command line.
.B check
has further codes: see commands.md.
.SH FILES
.TP
.IR ./.mcp.json ", " ./mcp.json ", " $XDG_CONFIG_HOME/mcpkeep/mcp.json
The config, unless \-\-config names one.
.TP
.I $XDG_CACHE_HOME/mcpkeep
The servers' catalogs. It can be deleted at any time.
.TP
.I $XDG_STATE_HOME/mcpkeep
What must not be lost, and the daemon's log.
.SH SEE ALSO
The whole manual is in
.I share/doc/mcpkeep/docs
below the prefix of the installation, and the config's JSON Schema in
.IR share/mcpkeep .
)";

// One line of text, in which nothing is a request or turns into a typographer's character.
std::string roff_line(std::string_view text) {
  std::string line = "\\&";
  for (const char c : text) {
    switch (c) {
      case '\\': line += "\\e"; break;
      case '-': line += "\\-"; break;
      case '\'': line += "\\(aq"; break;
      case '`': line += "\\(ga"; break;
      case '~': line += "\\(ti"; break;
      case '^': line += "\\(ha"; break;
      default: line += c;
    }
  }
  return line;
}

std::string manual_section(const Command::Description& command) {
  std::string options;
  for (const Option& option : command.options) {
    std::string names;
    for (const std::string_view name : split(option.names, ','))
      names += fmt::format("{}\\f{}{}\\fR", names.empty() ? "" : ", ",
                           option.is_positional() ? 'I' : 'B', roff_line(name));
    if (!option.value_name.empty()) names += " \\fI" + roff_line(option.value_name) + "\\fR";
    options += fmt::format(".TP\n{}\n{}\n", names, roff_line(option.help));
  }
  std::string text =
      fmt::format(".SS {}\n{}.\n{}.PP\nExamples:\n.EX\n", roff_line(synopsis_of(command)),
                  roff_line(command.summary), options);
  for (const std::string_view line : split(command.examples, '\n')) text += roff_line(line) + "\n";
  return text + ".EE\n";
}

class Manual final : public Command {
 public:
  explicit Manual(const std::vector<Description>& commands) : commands_(commands) {}

  Description describe() override {
    return {"manual", "Print the man page", "  mcpkeep manual | man -l -"};
  }

  int run(const Invocation&) override {
    // The first line has `man` read the rest as UTF-8.
    std::string page = fmt::format(
        ".\\\" -*- coding: UTF-8 -*-\n.TH MCPKEEP 1 \"\" \"mcpkeep {}\" \"User Commands\"\n{}",
        version(), manual_opening);
    for (const Description& command : commands_) page += manual_section(command);
    return print(page.append(manual_ending));
  }

 private:
  const std::vector<Description>& commands_;
};

}  // namespace

std::unique_ptr<Command> manual_command(const std::vector<Command::Description>& commands) {
  return std::make_unique<Manual>(commands);
}

}  // namespace mcpkeep::app
