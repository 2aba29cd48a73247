#include "mcp/function.hpp"

namespace mcpkeep::mcp {

void write_function(json::Writer& out, std::string_view name, const Tool& tool) {
  const auto [description, schema] =
      json::pick(tool.definition.view(), {"description", "inputSchema"}).values;
  out.begin_object().key("type").string("function");
  out.key("function").begin_object().key("name").string(name);
  out.key("description").value(description ? description : json::View::trusted(R"("")"));
  out.key("parameters").begin_object();
  for (const json::Member& member : schema.members()) out.member(member);
  if (!schema["properties"]) out.key("properties").begin_object().end_object();
  out.end_object().end_object().end_object();
}

}  // namespace mcpkeep::mcp
