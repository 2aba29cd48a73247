// The authorization code flow with PKCE. The user visits the login page between its two steps.
// Error messages continue the sentence `Server "NAME" …`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "oauth/discovery.hpp"
#include "oauth/store.hpp"

namespace mcpkeep::oauth {

struct Authorization {
  std::string url;  // for the user's browser
  std::string redirect_uri;
  std::string state;
  std::string verifier;
  bool needs_issuer = false;  // the redirect must name the issuer
  Login login;                // all of it but the tokens

  // Whether a redirect with this query answers this request, with a code or with an error.
  bool is_answered_by(std::string_view query) const;
};

// Registers a client if need be. `noted` is what the server has asked for since `previous`.
Result<Authorization> begin_authorization(const Discovery& found, const OAuthSettings& settings,
                                          const std::optional<Login>& previous,
                                          const Challenge& noted, std::string redirect_uri,
                                          const Ask& ask);

Result<Login> finish_authorization(const Authorization& authorization, std::string_view query,
                                   const Ask& ask);

}  // namespace mcpkeep::oauth
