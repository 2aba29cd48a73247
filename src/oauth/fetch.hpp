// One request whose whole answer is small, such as a document of metadata or a token. Loop thread
// only.
#pragma once

#include <optional>
#include <string>

#include "base/once.hpp"
#include "http/client/client.hpp"
#include "json/view.hpp"

namespace mcpkeep::oauth {

struct Answer {
  http::Head head;
  std::string body;
  http::Zone zone = http::Zone::internet;

  // Absent, unless the body is a JSON object.
  json::View object() const;
  // "HTTP 400, invalid_grant: …", printable.
  std::string complaint() const;
};

using Fetched = Result<Answer, Failure>;

class Fetch final : http::Transfer::Receiver, Pinned {
 public:
  using Done = Once<Fetched>;  // may destroy the fetch

  // It copies the request's body. A redirect to another origin is followed only by a GET, without
  // its headers, and only to where a discovered URL may lead. `route` must outlive the fetch.
  Fetch(http::Client& client, const Route& route, http::Outgoing request, Duration limit,
        Done done);

 private:
  void on_head(const http::Head& head) override;
  void on_body(std::string_view bytes) override;
  void on_end(std::optional<Failure> failure) override;

  void start();
  void redirect();
  void fail(FailureKind kind, std::string reason);
  void finish(Fetched fetched);

  http::Client& client_;
  const Route& route_;
  http::Outgoing request_;
  std::string body_;
  Done done_;
  Answer answer_;
  int redirects_ = 0;
  Timer deadline_;
  std::optional<http::Transfer> transfer_;
};

}  // namespace mcpkeep::oauth
