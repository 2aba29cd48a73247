// What a server says in WWW-Authenticate when it turns a request away.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "http/client/client.hpp"

namespace mcpkeep::oauth {

using Scopes = std::vector<std::string>;

struct Challenge {
  std::string error;
  std::string resource_metadata;
  Scopes scopes;

  bool lacks_scope() const { return error == "insufficient_scope"; }
  bool operator==(const Challenge&) const = default;
};

// The first Bearer challenge of a list, by RFC 9110.
std::optional<Challenge> parse_challenge(std::string_view header);
std::optional<Challenge> challenge_of(const http::Head& head);

// Adds the space-separated scopes in `text`, except for duplicates and invalid ones.
void add_scopes(Scopes& scopes, std::string_view text);
std::string joined(const Scopes& scopes);
bool covers(const Scopes& granted, const Scopes& wanted);

}  // namespace mcpkeep::oauth
