// Every parser of the config layer, on the same bytes. None of them touches the disk.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "config/entry/variables.hpp"
#include "config/glob.hpp"
#include "config/syntax/command_line.hpp"
#include "config/syntax/encoding.hpp"
#include "config/syntax/env_file.hpp"
#include "config/syntax/toml.hpp"
#include "require.hpp"

namespace {

using namespace mcpkeep;
using namespace mcpkeep::config;
using fuzz::require;

void check_lines(const Document& document, json::View value, std::size_t last_line) {
  require(document.line_of(value) >= 1 && document.line_of(value) <= last_line,
          "a value is on a line of the file");
  for (const json::Member& member : value.members()) check_lines(document, member.value, last_line);
  for (const json::View element : value.elements()) check_lines(document, element, last_line);
}

void check_document(const Result<Document, SyntaxError>& document, std::string_view text) {
  const std::size_t last_line = std::ranges::count(text, '\n') + 1;
  if (!document) {
    require(!document.error().problem.empty() && document.error().position.line <= last_line + 1,
            "an error has a reason and a line");
    return;
  }
  require(static_cast<bool>(json::scan(document->root().text(), 1024)), "a document is JSON");
  check_lines(*document, document->root(), last_line);
}

void check_strict_json_is_untouched(std::string_view text) {
  if (const auto strict = json::scan(text, 512)) {
    const auto document = parse_jsonc(text);
    require(document && document->root().text() == strict->value.text(),
            "strict JSON is read as it stands");
  }
}

void check_env_file(std::string_view text) {
  const auto file = parse_env_file(text, "/home");
  if (!file) return;
  for (const auto& [name, value] : file->variables) {
    require(!name.empty() && name.find('=') == std::string::npos && is_utf8(value),
            "a variable can be passed to a program");
  }
}

void check_variables(std::string_view text) {
  const Environment environment = {{"A", "${A}"}, {"E", ""}, {"HOME", "/home"}};
  const auto read = [](std::string_view path) -> Result<std::string> {
    if (path.empty()) return Error{"no such file"};
    return std::string(path);
  };
  for (const Dialect& dialect : dialects()) {
    const auto result = expand(text, {dialect, environment, environment, "/root", read, true});
    if (text.find_first_of("${~") == std::string_view::npos)
      require(result && result->text == text, "text without variables is unchanged");
  }
}

void check_command_line(std::string_view text) {
  const auto words = split_command_line(text);
  if (!words) return;
  std::string line;
  for (const std::string& word : *words) {
    line += " '";
    for (const char c : word) line += c == '\'' ? std::string("'\\''") : std::string(1, c);
    line += '\'';
  }
  const auto again = split_command_line(line);
  require(again && *again == *words, "quoted words split into themselves");
}

void check_glob(std::string_view text) {
  const std::string_view glob = text.substr(0, std::min<std::size_t>(text.find('\n'), 64));
  const std::string_view name = text.substr(glob.size(), 64);
  require(glob_matches(literal_glob(glob), glob), "a literal glob matches its name");
  if (glob_matches(glob, name))
    require(glob_matches("*" + std::string(glob), name), "a star may match nothing");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(fuzz::text_of(data, size));
  const auto result = decoded(bytes);
  if (!result) return 0;
  const std::string& text = *result;
  require(is_utf8(text), "a decoded text is UTF-8");
  require(edited(bytes, {}) == bytes, "a file is written back in its own encoding");
  check_document(parse_jsonc(text), text);
  check_strict_json_is_untouched(text);
  check_document(parse_toml(text), text);
  check_env_file(text);
  check_variables(text);
  check_command_line(text);
  check_glob(text);
  return 0;
}
