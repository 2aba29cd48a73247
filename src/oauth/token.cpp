#include "oauth/token.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>

#include "base/base64.hpp"
#include "base/text.hpp"

namespace mcpkeep::oauth {
namespace {

// A token is replaced this long before its end, so that none runs out on the way.
constexpr std::int64_t refresh_margin = 60;

// Some servers write it as a string.
std::int64_t lifetime_of(json::View value) {
  std::int64_t seconds = value.integer().value_or(0);
  const std::string_view digits = value.escaped();
  std::from_chars(digits.data(), digits.data() + digits.size(), seconds);
  return std::clamp<std::int64_t>(seconds, 0, INT32_MAX);
}

std::string without_secrets(std::string text, const Login& login) {
  for (const std::string& secret : {login.refresh_token, login.client.secret}) {
    // A shortened text may hold only the start of the secret.
    if (!secret.empty() && text.find(secret.substr(0, 8)) != std::string::npos)
      text.resize(std::min(text.find(':'), text.find(secret.substr(0, 8))));
  }
  return text;
}

}  // namespace

std::int64_t seconds_since_1970() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::seconds(1);
}

Result<http::Outgoing> token_request(const Login& login, std::string& form) {
  auto url = http::vet_discovered(parse_url(login.token_endpoint), login.zone);
  if (!url) return Error{"has a token endpoint that " + url.error().message};
  http::Outgoing request{.method = "POST", .url = std::move(*url), .innermost = login.zone};
  request.add("Content-Type", "application/x-www-form-urlencoded");
  request.add("Accept", "application/json");
  append_to_form(form, "resource", login.resource);
  const Registration& client = login.client;
  if (client.method == "client_secret_basic") {
    request.add("Authorization", "Basic " + encode_base64(percent_encoded(client.id) + ":" +
                                                          percent_encoded(client.secret)));
  } else {
    append_to_form(form, "client_id", client.id);
    if (client.method == "client_secret_post") append_to_form(form, "client_secret", client.secret);
  }
  request.body = form;
  return request;
}

Result<Login> with_tokens(Login login, const Answer& answer, std::int64_t now) {
  const auto [access, type, lifetime, refresh, scope] =
      json::pick(answer.object(),
                 {"access_token", "token_type", "expires_in", "refresh_token", "scope"})
          .values;
  if (!answer.head.is_success() || access.escaped().empty())
    return Error{"gave no token: " + without_secrets(answer.complaint(), login)};
  if (!is_field_value(access.string())) return Error{"gave a token that no header can hold"};
  if (equals_ignoring_case(type.string(), "DPoP"))
    return Error{"gave a DPoP token, and mcpkeep can use only bearer tokens"};
  login.access_token = access.string();
  const std::int64_t seconds = lifetime_of(lifetime);
  login.refresh_at = seconds == 0 ? 0 : now + seconds - std::min(refresh_margin, seconds / 2);
  const std::string next = refresh.escaped().empty() ? login.refresh_token : refresh.string();
  login.keeps_refresh_token = !next.empty() && next == login.refresh_token;
  login.refresh_token = next;
  if (!scope.escaped().empty()) {
    login.scopes.clear();
    add_scopes(login.scopes, scope.string());
  }
  return login;
}

}  // namespace mcpkeep::oauth
