#include "mcp/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace mcpkeep::mcp {
namespace {

constexpr ListWords list_words[] = {
    {"tools/list", "tools", "name", "tools", "tool"},
    {"prompts/list", "prompts", "name", "prompts", "prompt"},
    {"resources/list", "resources", "uri", "resources", "resource"},
    {"resources/templates/list", "resourceTemplates", "uriTemplate", "resources", "template"}};

}  // namespace

const ListWords& describe(ListKind kind) {
  return list_words[static_cast<std::size_t>(kind)];
}

std::optional<ListKind> list_of_method(std::string_view method) {
  const auto* const found = std::ranges::find(list_words, method, &ListWords::method);
  if (found == std::end(list_words)) return std::nullopt;
  return static_cast<ListKind>(found - list_words);
}

json::View Greeting::server_info() const {
  const auto [meta, plain] = json::pick(result.view(), {"_meta", "serverInfo"}).values;
  const json::View stamped = meta[server_info_key];
  return stamped ? stamped : plain;
}

std::string Greeting::make_stamp() const {
  const auto [name, own_version] = json::pick(server_info(), {"name", "version"}).values;
  if (!name.is_string() || !own_version.is_string()) return {};
  return fmt::format(R"({{"{}":{{"name":{},"version":{}}}}})", server_info_key, name.text(),
                     own_version.text());
}

json::View Greeting::capability(std::string_view name) const {
  // Go and Rust write a capability that they lack as null.
  const json::View value = result.view()["capabilities"][name];
  return value.has_value() ? value : json::View();
}

bool Catalog::is_empty() const {
  return list.tools.empty() && others_asked &&
         std::ranges::all_of(others.values,
                             [](const auto& other) { return !other || other->items.empty(); });
}

bool same_tools(const std::vector<Tool>& a, const std::vector<Tool>& b) {
  if (a.size() != b.size()) return false;
  std::unordered_set<std::string_view> definitions;
  for (const Tool& tool : a) definitions.insert(tool.definition.text());
  return std::ranges::all_of(
      b, [&](const Tool& tool) { return definitions.contains(tool.definition.text()); });
}

}  // namespace mcpkeep::mcp
