// The logins on disk: one file for each resource URL, which also names the issuer of its tokens. It
// blocks, so a running loop leaves it to its worker.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/remote.hpp"
#include "http/client/reach.hpp"
#include "oauth/challenge.hpp"
#include "os/fd.hpp"

namespace mcpkeep::oauth {

// Our client's credentials with one issuer.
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

  // Take this lock before saving or erasing. An empty Fd means that another process has it.
  Result<Fd> try_lock() const;
  [[nodiscard]] std::optional<Error> save(const Login& login) const;
  // Whether there was a login.
  Result<bool> erase() const;

  // Stores the scopes that the server asked for during a session, which `login` would not otherwise
  // learn.
  void note(const Challenge& challenge) const;
  Challenge noted() const;
  void erase_note() const;

 private:
  std::string folder_;
  std::string stem_;
  std::string path_;
};

}  // namespace mcpkeep::oauth
