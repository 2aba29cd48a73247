// mcpkeep completion: a shell's script, and the answers that the script asks for.
#include "base/text.hpp"
#include "cli/command_line.hpp"
#include "commands/completion/choices.hpp"
#include "commands/completion/quoting.hpp"
#include "commands/completion/scripts.hpp"

namespace mcpkeep::app {
namespace {

// Names come from configs and servers. A name that could control the terminal, or be read as two
// names, is not offered.
bool can_be_offered(const Choice& choice) {
  return !choice.word.empty() && printable_line(choice.word) == choice.word &&
         choice.word.find('\t') == std::string::npos;
}

std::string brief_help(std::string_view help) {
  help = trimmed(help);
  return printable_line(shortened(help.substr(0, std::min(help.find(". "), help.find('\n'))), 80));
}

std::string line_for_zsh(const Choice& choice) {
  std::string line;
  for (const char c : choice.word) {
    if (c == ':' || c == '\\') line += '\\';
    line += c;
  }
  return choice.help.empty() ? line : line + ":" + brief_help(choice.help);
}

class Completion final : public Command {
 public:
  explicit Completion(const std::vector<Description>& commands) : commands_(commands) {}

  Description describe() override {
    return {"completion",
            "Print the script with which a shell completes commands, servers and tools",
            "  source <(mcpkeep completion bash)\n  mcpkeep completion fish | source",
            {required({"SHELL", "", &shell_, "bash, zsh or fish"})},
            true};
  }

  int run(const Invocation& invocation) override {
    const std::string_view script = shell_ == "bash"   ? bash_script
                                    : shell_ == "zsh"  ? zsh_script
                                    : shell_ == "fish" ? fish_script
                                                       : std::string_view();
    if (script.empty()) return complain_of_usage("completion", "name a SHELL: bash, zsh or fish");
    if (!invocation.after_dashes) return print(script);
    return print(shell_ == "bash"
                     ? answer_bash(*invocation.after_dashes, invocation.process_context)
                     : answer(*invocation.after_dashes, invocation.process_context));
  }

 private:
  // zsh and fish do their own matching and quoting.
  std::string answer(const std::vector<std::string>& words,
                     const config::ProcessContext& context) const {
    const Choices choices = choices_after(words, commands_, context);
    std::string text = choices.are_files ? "files\n" : "words\n";
    for (const Choice& choice : choices.words) {
      if (!can_be_offered(choice)) continue;
      text += shell_ == "zsh" ? line_for_zsh(choice) : choice.word + "\t" + brief_help(choice.help);
      text += '\n';
    }
    return text;
  }

  // bash gives the whole line, and the end of it that will be replaced. That end is not always a
  // whole word, since bash also breaks at = and : and at an open quote.
  std::string answer_bash(const std::vector<std::string>& given,
                          const config::ProcessContext& context) const {
    if (given.size() != 2 || !given[0].ends_with(given[1])) return "words\n";
    std::vector<std::string> words = split_typed(given[0]).words;
    words.erase(words.begin());
    const Choices choices = choices_after(words, commands_, context);
    const TypedLine kept = split_typed(given[0].substr(0, given[0].size() - given[1].size()));
    std::string text = choices.are_files ? "files\n" : "words\n";
    for (const Choice& choice : choices.words) {
      if (!can_be_offered(choice) || !choice.word.starts_with(words.back()) ||
          !choice.word.starts_with(kept.words.back()))
        continue;
      text += quoted_for_bash(choice.word.substr(kept.words.back().size()), kept.open_quote) + "\n";
    }
    return text;
  }

  const std::vector<Description>& commands_;
  std::optional<std::string> shell_;
};

}  // namespace

std::unique_ptr<Command> completion_command(const std::vector<Command::Description>& commands) {
  return std::make_unique<Completion>(commands);
}

}  // namespace mcpkeep::app
