// The requests and answers of the token endpoint, as plain values.
#pragma once

#include <cstdint>
#include <string>

#include "oauth/fetch.hpp"
#include "oauth/store.hpp"

namespace mcpkeep::oauth {

// The time limit for one request to an authorization server.
inline constexpr Duration answer_limit{30'000};

std::int64_t seconds_since_1970();

// Completes `form`, which holds the grant, and which the request then points to.
Result<http::Outgoing> token_request(const Login& login, std::string& form);

// The login with the answer's tokens. An error continues "the authorization server …".
Result<Login> with_tokens(Login login, const Answer& answer, std::int64_t now);

}  // namespace mcpkeep::oauth
