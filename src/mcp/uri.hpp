// The little that routing needs to know of resources' URIs.
#pragma once

#include <string_view>

namespace mcpkeep::mcp {

// Whether `uri` could be an expansion of an RFC 6570 template. Any text may stand for an
// expression, since this only chooses the server to ask.
bool could_expand_to(std::string_view uri_template, std::string_view uri);

// Whether `uri` is `whole` or a part of it, as an update may be of a part of what was subscribed
// to.
bool is_within(std::string_view uri, std::string_view whole);

}  // namespace mcpkeep::mcp
