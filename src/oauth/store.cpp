#include "oauth/store.hpp"

#include <fmt/core.h>

#include <cerrno>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "json/scan.hpp"
#include "json/write.hpp"
#include "os/file.hpp"

namespace mcpkeep::oauth {
namespace {

constexpr int login_format = 1;
constexpr std::size_t largest_login = 4 * mebibyte;

Error cannot(std::string_view verb, const std::string& path, int number) {
  return {fmt::format("cannot {} {}: {}", verb, quote(path), errno_text(number))};
}

}  // namespace

std::string encode_login(const Login& login) {
  json::Writer out;
  out.begin_object().key("format").integer(login_format).key("id").string(login.id);
  out.key("resource").string(login.resource).key("issuer").string(login.issuer);
  out.key("token_endpoint").string(login.token_endpoint).key("zone").string(name_of(login.zone));
  out.key("client_id").string(login.client.id).key("client_secret").string(login.client.secret);
  out.key("auth_method").string(login.client.method).key("scope").string(joined(login.scopes));
  out.key("access_token").string(login.access_token).key("refresh_at").integer(login.refresh_at);
  out.key("refresh_token").string(login.refresh_token);
  out.key("keeps_refresh_token").boolean(login.keeps_refresh_token);
  return out.end_object().take() + "\n";
}

Result<Login> decode_login(std::string_view text) {
  const auto scanned = json::scan(text, 8);
  const json::View in = scanned ? scanned->value : json::View();
  if (in["format"].integer() > login_format) return Error{"is from a later version of mcpkeep"};
  Login login{in["id"].string(), in["resource"].string(), in["issuer"].string(),
              in["token_endpoint"].string()};
  for (const http::Zone zone :
       {http::Zone::private_network, http::Zone::loopback, http::Zone::special}) {
    if (in["zone"].equals(name_of(zone))) login.zone = zone;
  }
  login.client = {in["client_id"].string(), in["client_secret"].string(),
                  in["auth_method"].string()};
  add_scopes(login.scopes, in["scope"].string());
  login.access_token = in["access_token"].string();
  login.refresh_at = in["refresh_at"].integer().value_or(0);
  login.refresh_token = in["refresh_token"].string();
  login.keeps_refresh_token = in["keeps_refresh_token"].is_true();
  if (in["format"].integer() != login_format || login.id.empty() || login.access_token.empty() ||
      !is_field_value(login.access_token)) {
    return Error{"is damaged"};
  }
  return login;
}

Store::Store(const Remote& remote)
    : folder_(remote.oauth.folder), stem_(login_stem(remote)), path_(stem_ + ".json") {}

Result<std::optional<Login>> Store::load() const {
  const auto text = read_file(path_, largest_login);
  if (!text && text.error().number == ENOENT) return std::optional<Login>();
  if (!text) return cannot("read", path_, text.error().number);
  auto login = decode_login(*text);
  if (!login) return Error{fmt::format("{} {}", quote(path_), login.error().message)};
  return std::optional(std::move(*login));
}

Result<Fd> Store::try_lock() const {
  if (const int error = make_private_folder(folder_)) return cannot("create", folder_, error);
  const std::string path = stem_ + ".lock";
  auto lock = lock_file(path, IfLocked::fail);
  if (lock) return std::move(*lock);
  if (lock.error().number == EWOULDBLOCK) return Fd();
  return cannot("open", path, lock.error().number);
}

std::optional<Error> Store::save(const Login& login) const {
  // After a power cut, the old file would bring back a refresh token that has been spent.
  if (const int error = write_file_durably(path_, encode_login(login), 0600))
    return cannot("write", path_, error);
  return std::nullopt;
}

Result<bool> Store::erase() const {
  erase_note();
  const int error = remove_file(path_);
  if (error == 0 || error == ENOENT) return error == 0;
  return cannot("remove", path_, error);
}

void Store::note(const Challenge& challenge) const {
  Challenge all = noted();
  const Challenge before = all;
  add_scopes(all.scopes, joined(challenge.scopes));
  if (!challenge.resource_metadata.empty()) all.resource_metadata = challenge.resource_metadata;
  if (all == before || make_private_folder(folder_) != 0) return;
  json::Writer out;
  out.begin_object().key("format").integer(login_format).key("scope").string(joined(all.scopes));
  out.key("resource_metadata").string(all.resource_metadata).end_object();
  static_cast<void>(write_file(stem_ + ".asked", out.take() + "\n", 0600));
}

Challenge Store::noted() const {
  const auto text = read_file(stem_ + ".asked", largest_login);
  if (!text) return {};
  const auto scanned = json::scan(*text, 8);
  if (!scanned || scanned->value["format"].integer() != login_format) return {};
  Challenge challenge{.resource_metadata = scanned->value["resource_metadata"].string()};
  add_scopes(challenge.scopes, scanned->value["scope"].string());
  return challenge;
}

void Store::erase_note() const {
  remove_file(stem_ + ".asked");
}

}  // namespace mcpkeep::oauth
