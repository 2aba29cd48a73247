// A tool's schema as OpenAPI components: strict JSON, whose references all lead to one of them.
#include <set>

#include "front/admin/openapi_schema.hpp"
#include "require.hpp"

namespace mcpkeep::fuzz {
namespace {

void check_references(json::View value, const std::set<std::string>& components) {
  for (const json::Member& member : value.members()) {
    if (member.key.equals("$ref") && member.value.is_string())
      require(components.contains(member.value.string()), "a reference leads to a component");
    check_references(member.value, components);
  }
  for (const json::View element : value.elements()) check_references(element, components);
}

void check_schema(std::string_view text) {
  const auto scanned = json::scan(text, 200);
  if (!scanned) return;
  const json::Text schema = json::repaired(scanned->value);
  json::Writer out;
  front::write_schema_components(out.begin_object(), "tool", schema.view());
  const std::string written = out.end_object().take();
  require(is_strict_json(written), "the components are strict JSON");

  std::set<std::string> components;
  for (const json::Member& member : json::View::trusted(written).members()) {
    require(components.insert("#/components/schemas/" + member.key.string()).second,
            "each component has a name of its own");
  }
  check_references(json::View::trusted(written), components);
}

}  // namespace
}  // namespace mcpkeep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mcpkeep::fuzz::check_schema(mcpkeep::fuzz::text_of(data, size));
  return 0;
}
