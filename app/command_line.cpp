#include "command_line.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "base/text.hpp"
#include "base/version.hpp"

namespace mcpkeep::app {
namespace {

constexpr std::size_t help_column = 30;
constexpr std::size_t help_width = 100;

std::string wrapped(std::string_view text) {
  std::string out;
  std::size_t column = help_column;
  for (const std::string_view word : split(text, ' ')) {
    if (!out.empty()) {
      const bool fits = column + 1 + word.size() <= help_width;
      out += fits ? ' ' : '\n';
      column = fits ? column + 1 : help_column;
    }
    out += word;
    column += word.size();
  }
  return out;
}

void add_option(CLI::App& parser, const Option& option) {
  const std::string help = wrapped(option.help);
  if (bool* const* flag = std::get_if<bool*>(&option.target)) {
    parser.add_flag(option.names, **flag, help);
    return;
  }
  const auto store = [target = option.target](const CLI::results_t& values) {
    if (auto* const* list = std::get_if<std::vector<std::string>*>(&target)) {
      **list = values;
    } else {
      *std::get<std::optional<std::string>*>(target) = values.back();
    }
    return true;
  };
  CLI::Option* const added = parser.add_option(option.names, store, help);
  added->type_name(option.value_name)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (!option.names.starts_with('-') &&
      std::holds_alternative<std::vector<std::string>*>(option.target)) {
    added->expected(0, CLI::detail::expected_max_vector_size);
  }
}

// A stray word may be part of a secret, so only an option's name is repeated.
std::string describe_stray(std::string_view word, const CLI::App& parser) {
  if (!word.starts_with('-')) return "too many arguments";
  word = word.substr(0, word.find('='));
  std::vector<std::string> names;
  for (const CLI::Option* option : parser.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  const std::vector<std::string_view> known(names.begin(), names.end());
  const auto near = closest(word, known);
  return "unknown option " + quote(word) + (near ? fmt::format("; did you mean {}?", *near) : "");
}

int run(Command& command, const Command::Description& description,
        std::vector<std::string> arguments, Invocation invocation) {
  CLI::App parser(description.summary, "mcpkeep " + description.name);
  parser.get_formatter()->column_width(help_column);
  parser.footer("Examples:\n" + description.examples);
  parser.allow_extras();
  for (const Option& option : description.options) add_option(parser, option);

  const auto dashes = std::ranges::find(arguments, "--");
  if (description.takes_command && dashes != arguments.end()) {
    invocation.after_dashes.emplace(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  std::ranges::reverse(arguments);
  std::string problem;
  try {
    parser.parse(arguments);
    std::vector<std::string> strays = parser.remaining();
    std::erase(strays, "--");
    if (!strays.empty()) problem = describe_stray(strays.front(), parser);
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", parser.help());
    return 0;
  } catch (const CLI::ParseError& error) {
    problem = error.what();
  }
  if (problem.empty()) return command.run(invocation);
  return complain(fmt::format("{}\nSee `mcpkeep {} --help`.", problem, description.name),
                  exit_usage);
}

std::string overview(const std::vector<Command::Description>& descriptions) {
  std::string text =
      "mcpkeep starts MCP servers when they are needed, shares them, and leaves none behind.\n\n"
      "Usage: mcpkeep COMMAND [OPTIONS]\n\nCommands:\n";
  for (const Command::Description& description : descriptions) {
    text += fmt::format("  {:8}{}\n", description.name, description.summary);
  }
  return text +
         "\n`mcpkeep COMMAND --help` describes one, and `mcpkeep --version` prints the version.\n\n"
         "Example:\n  mcpkeep serve --config mcp.json\n";
}

}  // namespace

int dispatch(const std::vector<std::unique_ptr<Command>>& commands,
             std::vector<std::string> arguments, Invocation invocation) {
  std::vector<Command::Description> descriptions;
  descriptions.reserve(commands.size());
  for (const auto& command : commands) descriptions.push_back(command->describe());
  if (arguments.size() == 2 && arguments[0] == "help") arguments = {arguments[1], "--help"};
  if (arguments.empty()) {
    fmt::print(stderr, "{}", overview(descriptions));
    return exit_usage;
  }
  const std::string word = arguments.front();
  if (word == "--help" || word == "-h" || word == "help" || word == "--version") {
    fmt::print("{}", word == "--version" ? fmt::format("mcpkeep {}\n", version())
                                         : overview(descriptions));
    return 0;
  }
  arguments.erase(arguments.begin());
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    if (descriptions[i].name == word) {
      return run(*commands[i], descriptions[i], std::move(arguments), std::move(invocation));
    }
    names.push_back(descriptions[i].name);
  }
  if (word.starts_with('-')) {
    return complain("the command comes first, as in `mcpkeep serve --config FILE`", exit_usage);
  }
  const auto near = closest(word, names);
  return complain(fmt::format("unknown command {}{}\nSee `mcpkeep --help`.", quote(word),
                              near ? fmt::format("; did you mean {}?", *near) : ""),
                  exit_usage);
}

}  // namespace mcpkeep::app
