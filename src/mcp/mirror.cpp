#include "mcp/mirror.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/base64.hpp"
#include "base/text.hpp"
#include "base/url.hpp"

namespace mcpkeep::mcp {
namespace {

constexpr std::string_view mirror_key = "x-mcp-header";
// Depth is limited because each level of a schema reads all the levels below it again.
constexpr int deepest_mirror = 32;
// No server takes this many headers.
constexpr std::size_t most_mirrors = 256;

bool is_mirrorable(json::View type) {
  const auto is_plain = [](json::View name) {
    return name.equals("string") || name.equals("integer") || name.equals("boolean");
  };
  bool has_any = is_plain(type);
  for (const json::View name : type.elements()) {
    if (!is_plain(name) && !name.equals("null")) return false;
    has_any = has_any || is_plain(name);
  }
  return has_any;
}

class MirrorSearch {
 public:
  Result<std::vector<Mirror>> run(json::View schema) {
    visit(schema, true, 0);
    if (problem_) return Error{*problem_};
    return std::move(mirrors_);
  }

 private:
  // `is_direct` is whether only `properties` have led here.
  void visit(json::View schema, bool is_direct, int depth) {
    if (problem_ || schema.text().find(mirror_key) == std::string_view::npos) return;
    if (depth > deepest_mirror) return fail("stands too deep");
    for (const json::View choice : schema.elements()) visit(choice, false, depth + 1);
    for (const auto& [key, value] : schema.members()) {
      const std::string word = key.string();
      if (word == mirror_key) {
        add(schema, value, is_direct && !path_.empty());
      } else if (word == "properties" || word == "$defs" || word == "definitions" ||
                 word == "patternProperties") {
        for (const auto& [name, property] : value.members()) {
          path_.push_back(name.string());
          visit(property, is_direct && word == "properties", depth + 1);
          path_.pop_back();
        }
      } else if (word != "default" && word != "examples" && word != "const" && word != "enum") {
        visit(value, false, depth + 1);
      }
    }
  }

  void add(json::View property, json::View name, bool is_direct) {
    if (problem_) return;
    std::string header = "Mcp-Param-" + name.string();
    const auto is_same = [&](const Mirror& other) {
      return equals_ignoring_case(other.header, header);
    };
    if (!is_token(name.string())) return fail("is not a header's name");
    if (!is_direct) return fail("is not on a property that is reached through properties alone");
    if (!is_mirrorable(property["type"])) return fail("is not on a string, integer or boolean");
    if (std::ranges::any_of(mirrors_, is_same)) return fail("names one header twice");
    if (mirrors_.size() == most_mirrors) return fail("stands too often");
    mirrors_.push_back({std::move(header), path_});
  }

  void fail(std::string_view why) { problem_ = fmt::format("its {} {}", mirror_key, why); }

  std::vector<std::string> path_;
  std::vector<Mirror> mirrors_;
  std::optional<std::string> problem_;
};

}  // namespace

Result<std::vector<Mirror>> mirrors_of(json::View input_schema) {
  return MirrorSearch().run(input_schema);
}

std::string mirrored_value(json::View value) {
  if (const auto number = value.integer()) return std::to_string(*number);
  if (!value.is_string()) return std::string(value.text());
  std::string text = value.string();
  constexpr std::string_view opening = "=?base64?";
  const bool is_plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }) &&
                        trimmed(text) == text &&
                        !(text.starts_with(opening) && text.ends_with("?="));
  return is_plain ? text : fmt::format("{}{}?=", opening, encode_base64(text));
}

std::vector<std::pair<std::string, std::string>> mirrored_arguments(
    const std::vector<Mirror>& mirrors, json::View arguments) {
  std::vector<std::pair<std::string, std::string>> headers;
  for (const Mirror& mirror : mirrors) {
    json::View value = arguments;
    for (const std::string& name : mirror.path) value = value[name];
    if (value.has_value() && !value.is_object() && !value.is_array())
      headers.emplace_back(mirror.header, mirrored_value(value));
  }
  return headers;
}

}  // namespace mcpkeep::mcp
