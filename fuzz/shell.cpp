// What the shell commands make of other people's text. Each line of the input is tried as a tool's
// definition, as a result, as base64 and as a word of `mcpkeep call`.
#include <algorithm>
#include <cerrno>

#include "base/text.hpp"
#include "commands/check/lint.hpp"
#include "commands/check/snapshot.hpp"
#include "json/write.hpp"
#include "require.hpp"
#include "shell/blocks.hpp"
#include "tool_schema/arguments.hpp"
#include "tool_schema/signature.hpp"

namespace mcpkeep::fuzz {
namespace {

bool is_printable(const std::string& text) {
  return printable_lines(text) == text;
}

void check_arguments(const std::vector<std::string>& words, const mcp::Tool& tool) {
  const Limits limits;
  // A file holds its own name, so the input decides that too.
  const auto read = [](const std::string& path, std::size_t) -> Result<std::string, FileError> {
    if (path.empty()) return FileError{ENOENT};
    return path == "-" ? R"({"a": 1})" : path;
  };
  const auto arguments = app::read_arguments(words, limits, read);
  if (!arguments) return require(is_printable(arguments.error().message), "an error is printable");
  const auto typed =
      app::typed_arguments(*arguments, tool.definition.view()["inputSchema"], limits);
  if (!typed) return require(is_printable(typed.error().message), "an error is printable");
  require(json::scan(typed->text(), SIZE_MAX) && typed->view().is_object(), "an object is sent");
  for (const app::Arguments::Pair& pair : arguments->pairs) {
    require(static_cast<bool>(typed->view()[pair.key]), "no argument vanishes");
  }
}

void check_tool(const mcp::Tool& tool, const mcp::Tool& earlier) {
  require(is_printable(app::details_of(tool, {})), "details are printable");
  const std::string summary = app::summary_of(tool, {});
  require(is_printable(summary) && std::ranges::count(summary, '\n') <= 2, "a summary is short");
  for (const std::string& warning : app::lint({&tool, &earlier})) {
    require(printable_line(warning) == warning, "a warning is one printable line");
  }

  const json::Text snapshot = app::snapshot_of({tool});
  require(is_strict_json(snapshot.text()), "a snapshot is strict JSON");
  const std::string file = json::indented(snapshot.view());
  require(app::difference(json::View::trusted(file), snapshot.view()).empty(),
          "a snapshot matches its own file");
  const json::Text other = app::snapshot_of({earlier});
  const std::string lines = app::difference(other.view(), snapshot.view());
  require(is_printable(lines) && lines.empty() == (other == snapshot), "each change is told");
}

void check_result(json::View result) {
  for (const app::BinaryBlock& block : app::parts_of(result).binaries) {
    require(printable_line(block.label) == block.label, "a label is one printable line");
    require(block.extension.find_first_of("/.") == std::string_view::npos, "a name is ours");
  }
}

void check(std::string_view input) {
  std::vector<mcp::Tool> tools;
  std::vector<std::string> words;
  for (const std::string_view line : split(input, '\n')) {
    const auto bytes = app::decode_any_base64(std::string(line));
    require(!bytes || bytes->size() <= line.size() * 3 / 4, "four digits are three bytes");
    const auto scanned = json::scan(line, 64);
    if (!scanned) {
      if (!line.empty()) words.emplace_back(line);
      continue;
    }
    const json::Text value = json::repaired(scanned->value);
    check_result(value.view());
    if (auto checked = mcp::check_tool(value.view(), mcp::Era::legacy)) {
      tools.push_back(std::move(checked->item));
      check_tool(tools.back(), tools.front());
    }
  }
  if (!tools.empty()) check_arguments(words, tools.front());
}

}  // namespace
}  // namespace mcpkeep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mcpkeep::fuzz::check(mcpkeep::fuzz::text_of(data, size));
  return 0;
}
