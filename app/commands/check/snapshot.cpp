#include "commands/check/snapshot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "json/write.hpp"

namespace mcpkeep::app {
namespace {

// Each level reads its text again, so deeper values are taken as they are written.
constexpr int deepest_sorted = 32;
constexpr std::size_t most_lines = 200;
constexpr std::size_t longest_value = 1000;
constexpr std::size_t context_bytes = 60;

void write_canonical(json::Writer& out, json::View value, int depth) {
  if (value.is_string()) {
    out.string(value.string());
  } else if (value.is_array() && depth < deepest_sorted) {
    out.begin_array();
    for (const json::View element : value.elements()) write_canonical(out, element, depth + 1);
    out.end_array();
  } else if (value.is_object() && depth < deepest_sorted) {
    std::map<std::string, json::View> sorted;
    for (const auto& [key, member] : value.members()) sorted[key.string()] = member;
    out.begin_object();
    for (const auto& [key, member] : sorted) write_canonical(out.key(key), member, depth + 1);
    out.end_object();
  } else {
    out.value(value);
  }
}

json::Text canonical(json::View definition) {
  json::Writer out;
  write_canonical(out, definition, 0);
  return json::Text::trusted(out.take());
}

// Two values of one name, either of which may be absent.
using Pairs = std::map<std::string, std::pair<json::View, json::View>>;

class Difference {
 public:
  void add_tool(std::string_view name, json::View before, json::View after) {
    if (!before || !after) return add(fmt::format("{} tool {}", after ? '+' : '-', quote(name)));
    const json::Text old_form = canonical(before);
    const json::Text new_form = canonical(after);
    if (old_form == new_form) return;
    add("  tool " + quote(name));
    compare({}, old_form.view(), new_form.view(), 0);
  }

  std::string take() {
    if (lines_ > most_lines) text_ += fmt::format("\n… and {} more lines", lines_ - most_lines);
    return std::move(text_);
  }

 private:
  void compare(const std::string& path, json::View before, json::View after, int depth) {
    if (before.text() == after.text()) return;
    if (!before.is_object() || !after.is_object() || depth == deepest_sorted) {
      return add_values(path, before.text(), after.text());
    }
    Pairs members;
    for (const auto& [key, value] : before.members()) members[key.string()].first = value;
    for (const auto& [key, value] : after.members()) members[key.string()].second = value;
    for (const auto& [key, values] : members) {
      compare(path + (depth == 0 ? "" : ".") + shortened(key, 80), values.first, values.second,
              depth + 1);
    }
  }

  // A change at the end of a long description must not be what is cut off.
  void add_values(const std::string& path, std::string_view before, std::string_view after) {
    std::size_t skipped = 0;
    if (std::max(before.size(), after.size()) > longest_value) {
      skipped = std::ranges::mismatch(before, after).in1 - before.begin();
      skipped -= std::min(skipped, context_bytes);
      while (skipped > 0 && utf8_length(before.substr(skipped)) == 0) --skipped;
    }
    for (const auto& [sign, text] : {std::pair{'-', before}, {'+', after}}) {
      if (text.empty()) continue;
      add(fmt::format("{}   {}: {}{}", sign, path, skipped > 0 ? "…" : "",
                      shortened(text.substr(skipped), longest_value)));
    }
  }

  void add(std::string_view line) {
    if (++lines_ <= most_lines) text_.append(lines_ > 1 ? "\n" : "").append(printable_line(line));
  }

  std::string text_;
  std::size_t lines_ = 0;
};

}  // namespace

json::Text snapshot_of(const std::vector<mcp::Tool>& tools) {
  std::map<std::string_view, json::View> sorted;
  for (const mcp::Tool& tool : tools) sorted.emplace(tool.name, tool.definition.view());
  json::Writer out;
  out.begin_object().key("tools").begin_array();
  for (const auto& [name, definition] : sorted) write_canonical(out, definition, 0);
  return json::Text::trusted(out.end_array().end_object().take());
}

std::string difference(json::View recorded, json::View current) {
  Pairs tools;
  for (const json::View tool : recorded["tools"].elements())
    tools[tool["name"].string()].first = tool;
  for (const json::View tool : current["tools"].elements())
    tools[tool["name"].string()].second = tool;
  Difference all;
  for (const auto& [name, pair] : tools) all.add_tool(name, pair.first, pair.second);
  return all.take();
}

}  // namespace mcpkeep::app
