#include "mcp/tool.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "json/write.hpp"

namespace mcpkeep::mcp {
namespace {

// Whether a schema's `type`, as written, lets an object through.
bool admits_object(json::View type) {
  if (!type.has_value() || equals_ignoring_case(type.string(), "object")) return true;
  for (const json::View choice : type.elements()) {
    if (choice.equals("object")) return true;
  }
  return false;
}

class Repair {
 public:
  explicit Repair(Era era) : era_(era) {}

  CheckedTool run(json::View definition, std::string name) {
    out_.begin_object();
    for (const json::Member& member : definition.members()) write(member);
    if (!definition["inputSchema"]) write_schema("inputSchema", {});
    out_.end_object();
    return {{std::move(name), json::Text::trusted(out_.take())}, std::move(repairs_)};
  }

 private:
  void write(const json::Member& member) {
    const std::string key = member.key.string();
    const json::View value = member.value;
    if (key == "inputSchema") return write_schema(key, value);
    if (!has_right_type(key, value)) return note(fmt::format("left out an invalid {}", key));
    if (key == "annotations") return write_annotations(value);
    // Only the legacy era requires the output to be an object.
    if (key == "outputSchema" && era_ == Era::legacy) return write_schema(key, value);
    out_.member(member);
  }

  bool has_right_type(std::string_view key, json::View value) const {
    if (key == "description" || key == "title") return value.is_string();
    if (key == "annotations" || key == "_meta") return value.is_object();
    if (key == "icons") return value.is_array();
    if (key != "outputSchema") return true;
    return value.is_object() && (era_ == Era::modern || admits_object(value["type"]));
  }

  void write_annotations(json::View annotations) {
    out_.key("annotations").begin_object();
    for (const json::Member& member : annotations.members()) {
      const std::string key = member.key.string();
      const bool is_hint = key == "readOnlyHint" || key == "destructiveHint" ||
                           key == "idempotentHint" || key == "openWorldHint";
      if ((is_hint && member.value.kind() != json::Kind::boolean) ||
          (key == "title" && !member.value.is_string())) {
        note(fmt::format("left out an invalid annotations.{}", key));
      } else {
        out_.member(member);
      }
    }
    out_.end_object();
  }

  void write_schema(std::string_view key, json::View schema) {
    out_.key(key).begin_object();
    const bool typed = schema["type"].equals("object");
    if (!typed) {
      out_.key("type").string("object");
      note(fmt::format(R"(gave {} "type": "object")", key));
    }
    for (const json::Member& member : schema.members()) {
      if (member.key.equals("type") && !typed) continue;
      // Go writes an empty map or list as null, and PHP an empty map as [].
      if ((member.key.equals("properties") && !member.value.is_object()) ||
          (member.key.equals("required") && !member.value.is_array())) {
        note(fmt::format("left out an invalid {}.{}", key, member.key.string()));
      } else {
        out_.member(member);
      }
    }
    out_.end_object();
  }

  void note(std::string_view repair) {
    repairs_.append(repairs_.empty() ? "" : ", ").append(repair);
  }

  Era era_;
  json::Writer out_;
  std::string repairs_;
};

}  // namespace

Result<CheckedTool> check_tool(json::View definition, Era era) {
  const auto picked = json::pick(definition, {"name", "inputSchema"});
  std::string name = picked.values[0].string();
  const json::View schema = picked.values[1];
  if (name.empty()) return Error{"a tool is withheld: it has no name"};
  const auto withheld = [&](std::string_view why) {
    return Error{fmt::format("tool {} is withheld: {}", quote(name), why)};
  };
  if (!picked.duplicate.empty()) return withheld(fmt::format("it has {} twice", picked.duplicate));
  const bool says_nothing = !schema.has_value() || schema.is_true() || schema.text() == "[]";
  if (!says_nothing && (!schema.is_object() || !admits_object(schema["type"]))) {
    return withheld("its inputSchema does not describe an object");
  }
  return Repair(era).run(definition, std::move(name));
}

Result<CheckedTool> check_item(json::View definition, std::string_view key) {
  const auto picked = json::pick(definition, {key});
  const json::View name = picked.values[0];
  if (name.escaped().empty() || !picked.duplicate.empty())
    return Error{fmt::format("an item is withheld: it needs one {}", key)};
  json::Writer out;
  out.begin_object();
  for (const json::Member& member : definition.members()) {
    // Strict clients refuse a whole list for one null in place of a missing member.
    if (member.value.has_value()) out.member(member);
  }
  if (!definition["name"].has_value()) out.key("name").value(name);
  return CheckedTool{{name.string(), json::Text::trusted(out.end_object().take())}};
}

}  // namespace mcpkeep::mcp
