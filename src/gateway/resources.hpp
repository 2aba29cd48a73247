// Which server a resource belongs to. URIs are never rewritten: they also stand in links and in
// free text, where we could not find them all. These use the catalogs at hand, and start nothing.
#pragma once

#include <string_view>
#include <vector>

#include "gateway/gateway.hpp"

namespace mcpkeep::gateway {

// The first server that lists the URI or template, or else has a template that fits; or null.
Server* lister_of(Gateway& gateway, Caller& caller, std::string_view uri);

// The servers to ask, in turn. A URI that no server lists may be a link that a tool has just
// returned. Then they are the running servers that have resources, or the only one that has any.
std::vector<Server*> resource_owners(Gateway& gateway, Caller& caller, std::string_view uri);

}  // namespace mcpkeep::gateway
