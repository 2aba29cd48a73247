// The logins on disk: a file for each resource URL, which names the issuer that all in it belongs
// to. It blocks, so a running loop leaves it to its worker.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/remote.hpp"
#include "http/client/reach.hpp"
#include "oauth/challenge.hpp"
#include "os/fd.hpp"

namespace mcpkeep::oauth {

// Who we are to one issuer.
struct Registration {
  std::string id;
  std::string secret;
  std::string method;  // of authentication at the token endpoint

  bool operator==(const Registration&) const = default;
};

struct Login {
  std::string id;  // random: it outlasts refreshes, and tells logins apart
  std::string resource;
  std::string issuer;
  std::string token_endpoint;
  http::Zone zone = http::Zone::internet;  // of the server that named the endpoint
  Registration client;
  Scopes scopes;
  std::string access_token;
  std::int64_t refresh_at = 0;  // seconds since 1970; 0 if the token has no known end
  std::string refresh_token;
  bool keeps_refresh_token = false;  // a refresh has been seen not to replace it

  bool operator==(const Login&) const = default;
};

std::string encode_login(const Login& login);
Result<Login> decode_login(std::string_view text);

class Store {
 public:
  explicit Store(const Remote& remote);

  const std::string& path() const { return path_; }

  // Errors are whole sentences without their full stop.
  Result<std::optional<Login>> load() const;

  // Only the holder of the lock saves or erases. No descriptor means that another has it.
  Result<Fd> try_lock() const;
  [[nodiscard]] std::optional<Error> save(const Login& login) const;
  // Whether there was a login.
  Result<bool> erase() const;

  // What the server has asked for in the middle of a session, where a login would not see it.
  void note(const Challenge& challenge) const;
  Challenge noted() const;
  void erase_note() const;

 private:
  std::string folder_;
  std::string stem_;
  std::string path_;
};

}  // namespace mcpkeep::oauth
