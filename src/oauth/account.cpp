#include "oauth/account.hpp"

#include "oauth/token.hpp"

namespace mcpkeep::oauth {
namespace {

using namespace std::chrono_literals;

// How long a login or a logout by another process can go unnoticed.
constexpr Duration cache_lifetime = 1s;
constexpr Duration lock_interval = 25ms;
// How long to wait after a refresh has failed for a reason that may pass.
constexpr Duration refresh_pause = 5s;

Failure refresh_failure(FailureKind kind, const std::string& why) {
  return {kind, "has a login that could not be refreshed: " + why};
}

}  // namespace

struct Account::Loaded {
  std::optional<Login> login;
  std::optional<Error> error;
  bool is_locked_by_other = false;
  Fd lock;  // if we hold the lock, we must do the refresh
};

Account::Account(io::Worker& worker, http::Client& client, const Remote& remote)
    : worker_(worker),
      client_(client),
      store_(remote),
      reload_timer_(client.clock(), [this] { reload(); }) {}

bool Account::is_current() const {
  return !is_updating() && client_.clock().now() < current_until_;
}

void Account::update(const Route& route, Once<> done) {
  waiting_.push_back(std::move(done));
  if (waiting_.size() > 1) return;
  route_ = route;
  began_ = client_.clock().now();
  reload();
}

void Account::reject(const std::string& token) {
  if (token != (login_ ? login_->access_token : "")) return;
  rejected_ = token;
  current_until_ = Time::min();
}

void Account::note(const Challenge& challenge) {
  worker_.run([store = store_, challenge] { store.note(challenge); });
  // The user is about to be asked to log in, and that login should take effect at once.
  current_until_ = Time::min();
}

void Account::reload() {
  const bool may_refresh = client_.clock().now() >= no_refresh_until_;
  if (may_refresh) trouble_.reset();
  auto task = [store = store_, rejected = std::exchange(rejected_, std::nullopt), may_refresh] {
    Loaded found;
    const auto is_spent = [&] {
      auto loaded = store.load();
      if (!loaded) found.error = loaded.error();
      found.login = loaded ? std::move(*loaded) : std::nullopt;
      const std::optional<Login>& login = found.login;
      return login && (login->access_token == rejected ||
                       (login->refresh_at != 0 && login->refresh_at <= seconds_since_1970()));
    };
    if (!is_spent() || !may_refresh) return std::pair(std::move(found), rejected);
    auto lock = store.try_lock();
    if (!lock) {
      found.error = lock.error();
    } else if (!*lock) {
      found.is_locked_by_other = true;
    } else if (is_spent() && !found.login->refresh_token.empty()) {
      // Remove the refresh token from the disk before sending it, so that it is used only once even
      // if we crash or the answer is lost.
      Login without = *found.login;
      without.refresh_token.clear();
      found.error = store.save(without.keeps_refresh_token ? *found.login : without);
      if (!found.error) found.lock = std::move(*lock);
    }
    return std::pair(std::move(found), rejected);
  };
  worker_.run(std::move(task), alive_.guard([this](auto result) {
    if (result.first.is_locked_by_other && !rejected_) rejected_ = std::move(result.second);
    on_reloaded(std::move(result.first));
  }));
}

void Account::on_reloaded(Loaded found) {
  login_ = std::move(found.login);
  if (found.error) {
    trouble_ = {FailureKind::unauthorized,
                "has a login that cannot be used: " + found.error->message};
  } else if (found.lock) {
    lock_ = std::make_shared<Fd>(std::move(found.lock));
    return refresh();
  } else if (found.is_locked_by_other) {
    if (client_.clock().now() - began_ < answer_limit + 5s)
      return reload_timer_.start(lock_interval);
    trouble_ = refresh_failure(FailureKind::timeout, "another mcpkeep holds its lock");
    no_refresh_until_ = client_.clock().now() + refresh_pause;
  }
  finish();
}

void Account::refresh() {
  std::string form = "grant_type=refresh_token";
  append_to_form(form, "refresh_token", login_->refresh_token);
  auto request = token_request(*login_, form);
  if (!request) return on_refreshed(Failure{FailureKind::unauthorized, request.error().message});
  fetch_.emplace(client_, route_, std::move(*request), answer_limit,
                 [this](const Fetched& fetched) { on_refreshed(fetched); });
}

void Account::on_refreshed(const Fetched& fetched) {
  fetch_.reset();
  auto renewed = fetched ? with_tokens(*login_, *fetched, seconds_since_1970())
                         : Result<Login>(Error{fetched.error().reason});
  if (renewed) return save(std::move(*renewed));

  const int status = fetched ? fetched->head.status : 0;
  const bool is_refused = status == 400 || status == 401;
  const bool may_be_spent = fetched ? status < 300 || status == 504 : fetched.error().may_have_run;
  Login login = *login_;
  FailureKind kind = !fetched        ? fetched.error().kind
                     : status == 429 ? FailureKind::rate_limited
                                     : FailureKind::server_error;
  if (is_refused || (may_be_spent && !login.keeps_refresh_token)) {
    login.refresh_token.clear();
    kind = FailureKind::unauthorized;
  } else {
    const Duration asked = fetched ? fetched->head.retry_after.value_or(0ms) : 0ms;
    no_refresh_until_ = client_.clock().now() + std::max(refresh_pause, asked);
  }
  trouble_ = refresh_failure(kind, "its authorization server " + renewed.error().message);
  save(std::move(login));
}

void Account::save(Login login) {
  login_ = login;
  worker_.run(
      [store = store_, login = std::move(login), lock = lock_] {
        auto error = store.save(login);
        lock->reset();
        return error;
      },
      alive_.guard([this](const std::optional<Error>& error) {
        lock_.reset();
        if (error) trouble_ = refresh_failure(FailureKind::unauthorized, error->message);
        finish();
      }));
}

void Account::finish() {
  // The server may have refused this token while the login was being loaded.
  if (login_ && login_->access_token == rejected_ && !trouble_) return reload();
  rejected_.reset();
  current_until_ = client_.clock().now() + cache_lifetime;
  for (auto& done : std::exchange(waiting_, {})) done();
}

}  // namespace mcpkeep::oauth
