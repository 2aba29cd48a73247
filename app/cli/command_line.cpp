#include "cli/command_line.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "base/version.hpp"

namespace mcpkeep::app {
namespace {

constexpr std::size_t help_column = 30;
constexpr std::size_t help_width = 100;

class HelpLayout final : public CLI::Formatter {
 public:
  explicit HelpLayout(std::string synopsis) : synopsis_(std::move(synopsis)) {
    column_width(help_column);
  }

  std::string make_usage(const CLI::App*, std::string) const override {
    return "Usage: " + synopsis_ + "\n";
  }

 private:
  std::string synopsis_;
};

// Wraps an option's help at the width of the help text.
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

bool is_positional_list(const Option& option) {
  return option.is_positional() && option.is_list();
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
  if (option.words > 1) added->type_size(option.words);
  // A positional list is declared only for the help, and filled by take_rest. The parser would
  // split a word such as `[a,b]` at its commas.
  if (is_positional_list(option)) added->expected(0, CLI::detail::expected_max_vector_size);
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
  if (near) return fmt::format("unknown option {}; did you mean {}?", quote(word), *near);
  // After one dash, a value may follow the letter at once.
  if (!word.starts_with("--")) word = word.substr(0, 1 + utf8_length(word.substr(1)));
  return "unknown option " + quote(word);
}

// Where the word may have been meant to go, as the end of a sentence.
std::string_view place_for_stray(std::string_view word, const Command::Description& command,
                                 const Invocation& invocation) {
  if (runs_server_command(command) && !invocation.after_dashes)
    return "; a server's own command goes after --";
  const bool reads_config = std::ranges::count(command.options, "-c,--config", &Option::names) > 0;
  if (reads_config && !word.starts_with('-') && word.ends_with(".json"))
    return "; a config goes after --config";
  return {};
}

// The parser's own messages are obscure and repeat values, which may be secret, so only the
// option's name is taken from them.
std::string describe_misuse(const CLI::ParseError& error, const std::vector<Option>& options) {
  const std::string_view message = error.what();
  for (const Option& option : options) {
    const std::string name(split(option.names, ',').back());
    if (message.starts_with(name + ": ")) return name + " needs " + option.value_name;
    if (message.starts_with("Could not convert: " + name + " ")) return name + " takes no value";
  }
  return std::string(message);
}

// Gives the words that the parser left to the command's positional list. Returns a word that fits
// nowhere, if there is one.
std::optional<std::string> take_rest(std::vector<std::string> words,
                                     const std::vector<Option>& options) {
  const auto list = std::ranges::find_if(options, is_positional_list);
  bool after_dashes = false;
  for (std::string& word : words) {
    if (word == "--" && !std::exchange(after_dashes, true)) continue;
    const bool is_option = !after_dashes && word.starts_with('-') && word != "-";
    if (is_option || list == options.end()) return std::move(word);
    std::get<std::vector<std::string>*>(list->target)->push_back(std::move(word));
  }
  return std::nullopt;
}

int run(Command& command, const Command::Description& description,
        std::vector<std::string> arguments, Invocation invocation) {
  CLI::App parser(description.summary, "mcpkeep " + description.name);
  parser.formatter(std::make_shared<HelpLayout>(synopsis_of(description)));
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
    if (const auto stray = take_rest(parser.remaining(), description.options)) {
      problem = describe_stray(*stray, parser);
      if (!problem.ends_with('?')) problem += place_for_stray(*stray, description, invocation);
    }
  } catch (const CLI::CallForHelp&) {
    return print(parser.help());
  } catch (const CLI::ParseError& error) {
    problem = describe_misuse(error, description.options);
  }
  if (problem.empty()) return command.run(invocation);
  return complain_of_usage(description.name, problem);
}

std::string overview(const std::vector<Command::Description>& descriptions) {
  std::string text =
      "mcpkeep starts MCP servers when they are needed, shares them, and leaves none behind.\n\n"
      "Usage: mcpkeep COMMAND [OPTIONS]\n\nCommands:\n";
  for (const Command::Description& description : descriptions) {
    text += fmt::format("  {:12}{}\n", description.name, description.summary);
  }
  return text +
         "\n`mcpkeep COMMAND --help` describes one, and `mcpkeep --version` prints the version.\n\n"
         "Examples:\n"
         "  mcpkeep check mcp.json\n"
         "  mcpkeep tools\n"
         "  mcpkeep call hello greet who=you\n"
         "  mcpkeep serve --config mcp.json\n";
}

}  // namespace

int dispatch(std::vector<std::unique_ptr<Command>>& commands, std::vector<std::string> arguments,
             Invocation invocation) {
  std::vector<Command::Description> descriptions;
  commands.push_back(completion_command(descriptions));
  commands.push_back(manual_command(descriptions));
  descriptions.reserve(commands.size());
  for (const auto& command : commands) descriptions.push_back(command->describe());
  if (arguments.size() == 2 && arguments[0] == "help") arguments = {arguments[1], "--help"};
  if (arguments.empty()) {
    fmt::print(stderr, "{}", overview(descriptions));
    return exit_usage;
  }
  const std::string word = arguments.front();
  if (word == "--help" || word == "-h" || word == "help") return print(overview(descriptions));
  if (word == "--version") return print(fmt::format("mcpkeep {}\n", version()));
  arguments.erase(arguments.begin());
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    if (descriptions[i].name == word) {
      return run(*commands[i], descriptions[i], std::move(arguments), std::move(invocation));
    }
    names.push_back(descriptions[i].name);
  }
  if (word.starts_with('-')) {
    return complain(
        "the command comes first, as in `mcpkeep serve --config FILE`\n"
        "See `mcpkeep --help`.",
        exit_usage);
  }
  const auto near = closest(word, names);
  return complain(fmt::format("unknown command {}{}\nSee `mcpkeep --help`.", quote(word),
                              near ? fmt::format("; did you mean {}?", *near) : ""),
                  exit_usage);
}

}  // namespace mcpkeep::app
