// What is made of a server's tools and results. Each line of the input is tried as a definition
// and as a result, and serves as the name of a server and of a tool.
#include <algorithm>
#include <cctype>
#include <set>

#include "base/text.hpp"
#include "json/scan.hpp"
#include "json/write.hpp"
#include "mcp/names.hpp"
#include "mcp/result_text.hpp"
#include "mcp/tool.hpp"
#include "require.hpp"

namespace mcpkeep::fuzz {
namespace {

void check_definition(json::View definition, mcp::Era era) {
  const auto checked = mcp::check_tool(definition, era);
  if (!checked) return require(!checked.error().message.empty(), "a withheld tool has a reason");
  const json::View offered = checked->item.definition.view();
  require(is_strict_json(offered.text()), "a definition is strict JSON");
  require(offered["name"].equals(checked->item.name), "a tool keeps its name");
  require(offered["inputSchema"]["type"].equals("object"), "the input is an object");
  const auto again = mcp::check_tool(offered, era);
  require(again && again->repairs.empty() && again->item == checked->item,
          "a checked tool needs no repair");
}

void check_result(json::View result) {
  std::string written;
  const bool is_error = mcp::append_result_text(written, result);
  require(is_error == result["isError"].is_true(), "an error is reported");
  require(is_strict_json(written) && written.front() == '"', "a result's text is a strict string");
  const std::string text = json::View::trusted(written).string();
  for (const json::View block : result["content"].elements()) {
    if (!block["type"].equals("text")) continue;
    require(text.find(block["text"].string()) != std::string::npos, "no text vanishes");
  }
}

void check_names(const std::vector<std::string>& words, std::size_t max_length) {
  const mcp::Names names(words, max_length);
  const mcp::Names reversed({words.rbegin(), words.rend()}, max_length);
  std::set<std::string> published;
  for (std::size_t server = 0; server < words.size(); ++server) {
    require(names.owner(words[server]).value_or(0) < words.size(), "an owner is a server");
    for (const std::string& tool : words) {
      const std::string name = names.publish(server, tool);
      const bool valid = std::ranges::all_of(
          name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; });
      require(valid && !name.empty() && name.size() <= max_length, "a name is valid");
      require(published.insert(name).second, "a name is unique");
      require(names.owner(name) == server, "a name tells its server");
      require(reversed.publish(words.size() - 1 - server, tool) == name, "order does not count");
    }
  }
}

void check(std::string_view input) {
  std::set<std::string> words;
  for (const std::string_view line : split(input, '\n')) {
    if (words.size() < 6) words.emplace(line.substr(0, 100));
    const auto scanned = json::scan(line, 64);
    if (!scanned) continue;
    const json::Text value = json::repaired(scanned->value);
    check_definition(value.view(), mcp::Era::legacy);
    check_definition(value.view(), mcp::Era::modern);
    check_result(value.view());
  }
  check_names({words.begin(), words.end()}, 24 + input.size() % 41);
}

}  // namespace
}  // namespace mcpkeep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mcpkeep::fuzz::check(mcpkeep::fuzz::text_of(data, size));
  return 0;
}
