// A tool's input schema as components of an OpenAPI 3.1 document.
//
// One odd schema must not spoil the document for all other tools, nor send a client to fetch a
// file or a URL. So only keywords of JSON Schema 2020-12 with valid values are kept, older drafts'
// spellings are translated, and a reference that does not end within the schema is left out. What
// is left out only loosens a description: the server still judges its arguments.
#pragma once

#include <string_view>

#include "json/write.hpp"

namespace mcpkeep::front {

// Adds members to the object that `out` has open: `name`, and `name.1` and so on for what the
// schema refers to, since many clients follow only references to whole components.
void write_schema_components(json::Writer& out, std::string_view name, json::View schema);

}  // namespace mcpkeep::front
