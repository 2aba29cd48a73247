#include "pool/client_router.hpp"

#include <algorithm>

#include "mcp/translate.hpp"
#include "mcp/uri.hpp"
#include "pool/server_group.hpp"

namespace mcpkeep::pool {
namespace {

// Each is held by a client, so a server that asks without end must not be able to pile them up.
constexpr std::size_t max_open_questions = 256;

}  // namespace

Answer Answer::refusal(int code, std::string_view message) {
  return {true, json::Text::trusted(wire::error_object(code, message))};
}

Guest::~Guest() {
  if (entry_ != nullptr) entry_->guests().remove(*this);
}

void Guest::unseat() {
  if (entry_ != nullptr) entry_->guests().see_off(*this);
}

Guests::Guests(const Context& context, Entry& entry, const Profile& profile, Observed& observed)
    : context_(context),
      entry_(entry),
      profile_(profile),
      observed_(observed),
      hold_timer_(context.clock, [this] { on_hold_timer(); }) {}

Guests::~Guests() {
  for (const auto& [id, guest] : guests_) guest->entry_ = nullptr;
}

// Coming and going

void Guests::add(Guest& guest) {
  guest.entry_ = &entry_;
  guests_.emplace(guest.id_, &guest);
  for (const std::string& uri : guest.subscriptions_) subscribe(guest, uri, Asked::no);
}

void Guests::remove(Guest& guest) {
  std::set<std::string> kept = guest.subscriptions_;
  for (const std::string& uri : kept) unsubscribe(guest, uri, Asked::no);
  guest.subscriptions_ = std::move(kept);
  guests_.erase(guest.id_);
  if (callers_.erase(guest.id_) > 0 && client_ != nullptr) had_other_callers_ = true;
  if (guest.has_state_ && guest.visitor.is_one_request) had_unseen_caller_ = true;
  if (roots_from_ == guest.id_) {
    roots_from_.reset();
    spoiled_ = spoiled_ || (client_ != nullptr && !roots_);
  }
  guest.has_called_ = guest.has_state_ = guest.is_bound_ = false;
  guest.entry_ = nullptr;
  entry_.on_guest_left();
}

void Guests::see_off(Guest& guest) {
  remove(guest);
  if (entry_.open_calls() == 0) return departed_.clear();
  if (departed_.size() > 2 * entry_.open_calls())
    std::erase_if(departed_, [](const auto& gone) { return gone.second.expired(); });
  if (!guest.self_) guest.self_ = std::make_shared<Guest*>(&guest);
  departed_[guest.id_] = guest.self_;
}

std::vector<Guest*> Guests::all() const {
  std::vector<Guest*> all;
  all.reserve(guests_.size());
  for (const auto& [id, guest] : guests_) all.push_back(guest);
  return all;
}

bool Guests::suit(const Guest& guest) {
  if (spoiled_ || !roots_suit(guest)) return false;
  const bool has_called_here = guest.has_called_ && guest.entry_ == &entry_;
  if (has_called_here || !guest.visitor.profile.abilities.can_be_asked() ||
      spans_agents(entry_.family().server().share) || leftovers_block(guest))
    return true;
  // Nobody is to wait behind another's question, or to lose one to another's abandoned call.
  return !has_leftovers_for(guest) && !(observed_.asks_questions && called_by_other(guest));
}

// A modern server's question is the reply to a call, so it needs no such care.
bool Guests::has_leftovers_for(const Guest& guest) {
  return client_ != nullptr && guest.visitor.is_known &&
         guest.visitor.profile.abilities.can_be_asked() &&
         client_->greeting().era == mcp::Era::legacy &&
         client_->connection().owners().any_abandoned;
}

bool Guests::leftovers_block(const Guest& guest) {
  return callers_.empty() && !had_unseen_caller_ && entry_.open_calls() == 0 &&
         has_leftovers_for(guest);
}

void Guests::admit(Guest& guest) {
  take_roots_of(guest);
  if (std::exchange(guest.has_called_, true)) return;
  callers_.emplace(guest.id_, &guest);
  if (sets_log_level_ || guest.visitor.log_level) on_log_level_changed();
}

bool Guests::called_by_other(const Guest& guest) {
  if (callers_.size() > callers_.count(guest.id_)) return true;
  if (client_ == nullptr) return false;
  const auto working = client_->connection().owners();
  return working.any && working.only != guest.id_;
}

bool Guests::starts_server(const Guest& guest) const {
  return guest.visitor.is_present && entry_.family().starts_with(guest);
}

bool Guests::keep_running() const {
  return std::ranges::any_of(guests_,
                             [this](const auto& seated) { return starts_server(*seated.second); });
}

bool Guests::await_updates() const {
  return keep_running() || std::ranges::any_of(guests_, [](const auto& seated) {
           return seated.second->visitor.is_present && !seated.second->subscriptions_.empty();
         });
}

bool Guests::any_known() const {
  return std::ranges::any_of(guests_, [](const auto& seated) {
    return seated.second->visitor.is_known || seated.second->visitor.is_present;
  });
}

std::size_t Guests::clients() const {
  return std::ranges::count_if(guests_, [](const auto& seated) {
    return seated.second->visitor.is_known || seated.second->visitor.is_present;
  });
}

bool Guests::hold_process() const {
  return await_updates() || std::ranges::any_of(callers_, [](const auto& caller) {
           return caller.second->visitor.is_present;
         });
}

// What guests have asked to hear

void Guests::subscribe(Guest& guest, const std::string& uri, Asked asked) {
  guest.subscriptions_.insert(uri);
  subscribers_[uri].insert(guest.id_);
  if (interests() != nullptr) interests()->subscribe(uri, asked);
}

void Guests::unsubscribe(Guest& guest, const std::string& uri, Asked asked) {
  guest.subscriptions_.erase(uri);
  const auto found = subscribers_.find(uri);
  if (found == subscribers_.end() || found->second.erase(guest.id_) == 0 || !found->second.empty())
    return;
  subscribers_.erase(found);
  if (interests() != nullptr) interests()->unsubscribe(uri, asked);
}

bool Guests::has_other_subscriber(const Guest& guest, const std::string& uri) const {
  const auto found = subscribers_.find(uri);
  return found != subscribers_.end() && found->second.size() > found->second.count(guest.id_);
}

// The server is set to the most verbose level that anyone wants, and each hears its own.
void Guests::on_log_level_changed() {
  std::optional<mcp::LogLevel> lowest;
  for (const auto& [id, guest] : callers_) {
    const Visitor& visitor = guest->visitor;
    if (!visitor.hears_logs) continue;
    sets_log_level_ |= visitor.log_level.has_value();
    const mcp::LogLevel wanted = visitor.log_level.value_or(mcp::LogLevel::debug);
    lowest = std::min(lowest.value_or(wanted), wanted);
  }
  if (sets_log_level_ && lowest && interests() != nullptr) interests()->set_log_level(*lowest);
}

client::Interests* Guests::interests() const {
  return client_ != nullptr ? client_->interests() : nullptr;
}

// The life of the process

void Guests::on_started(client::Client& client) {
  client_ = &client;
}

void Guests::on_ready() {
  for (const auto& [uri, ids] : subscribers_) interests()->subscribe(uri, Asked::no);
  on_log_level_changed();
}

void Guests::on_stopped() {
  client_ = nullptr;
  questions_.clear();
  for (const auto& [id, guest] : callers_)
    guest->has_called_ = guest->has_state_ = guest->is_bound_ = false;
  callers_.clear();
  departed_.clear();
  had_other_callers_ = had_unseen_caller_ = sets_log_level_ = spoiled_ = lacks_roots_ = false;
  held_requests_.clear();
  hold_timer_.stop();
  roots_.reset();
  roots_from_.reset();
}

// No guest comes or goes during these loops: a channel only writes.
void Guests::on_catalog() {
  for (const auto& [id, guest] : guests_) guest->on_catalog();
}

// What the server says unasked

Guest* Guests::owner() {
  const auto working = client_->connection().owners();
  if (working.any) {
    if (!working.only) return nullptr;
    if (const auto seated = guests_.find(*working.only); seated != guests_.end())
      return seated->second;
    const auto gone = departed_.find(*working.only);
    return gone != departed_.end() && !gone->second.expired() ? *gone->second.lock() : nullptr;
  }
  if (had_other_callers_ || callers_.size() > 1) return nullptr;
  if (!callers_.empty()) return callers_.begin()->second;
  // It speaks of its own start.
  Guest* only = nullptr;
  for (const auto& [id, guest] : guests_) {
    if (!guest->visitor.is_known) continue;
    if (only != nullptr) return nullptr;
    only = guest;
  }
  return only;
}

void Guests::on_request(const wire::Message& request) {
  if (client_ == nullptr) return;
  const std::string method = request.method.string();
  const bool is_question = method == "sampling/createMessage" || method == "elicitation/create";
  const Answer unknown = Answer::refusal(wire::method_not_found, "Method not found");
  if (!profile_.abilities.covers(method) || method.starts_with("tasks/"))
    return reply(request.id, unknown);
  if (method == "roots/list") return ask_roots(request.id);

  if (is_question && !std::exchange(observed_.asks_questions, true)) entry_.save_observed();
  Guest* const guest = owner();
  // The process may have been told of more than this client can do.
  if (guest != nullptr && guest->visitor.profile.abilities != profile_.abilities &&
      !guest->visitor.profile.abilities.can_answer(method, request.params)) {
    context_.log(Level::warn, "its {} was refused: the client cannot answer it", method);
    return reply(request.id, unknown);
  }
  if (guest != nullptr && forward(*guest, request.id, method, request.params)) return;
  if (!is_question) return reply(request.id, unknown);
  const std::string_view why =
      guest == nullptr ? "mcpkeep shares this process, and cannot tell whose call is asking"
                       : "the client cannot be asked now";
  context_.log(Level::warn, "its {} was refused: {}", method, why);
  reply(request.id, Answer::refusal(wire::internal_error, why));
}

bool Guests::forward(Guest& guest, json::View id, std::string_view method, json::View params) {
  const std::string key(id.text());
  if (questions_.size() == max_open_questions || questions_.contains(key)) return false;
  auto asking = guest.ask(
      method, params,
      [this, key, of_roots = method == "roots/list", asked = guest.id_](const Answer& answer) {
        if (of_roots && roots_from_ == asked) roots_ = guests_.at(asked)->visitor.roots = answer;
        reply(json::View::trusted(key), answer);
        questions_.erase(key);
      });
  return asking && questions_.emplace(key, std::move(asking)).second;
}

void Guests::reply(json::View id, const Answer& answer) {
  client_->connection().reply(id, answer.is_error ? "error" : "result", answer.value.view());
}

// A server that starts with its clients speaks unasked, and run directly each would hear its own
// copy. What belongs to a call or to a question is for one client alone.
bool Guests::tell_all_that_keep_it(std::string_view method, json::View params) {
  if (method == "notifications/elicitation/complete" ||
      (method == "notifications/message" && entry_.open_calls() > 0))
    return false;
  bool is_told = false;
  for (const auto& [id, guest] : guests_) {
    if (starts_server(*guest) && guest->notify(method, params)) is_told = true;
  }
  return is_told;
}

void Guests::on_notification(json::View method, json::View params) {
  if (client_ == nullptr) return;
  const std::string name = method.string();
  if (name == "notifications/cancelled") {
    on_request_cancelled(std::string(params["requestId"].text()));
  } else if (name == "notifications/resources/updated") {
    const std::string uri = params["uri"].string();
    const std::string untagged = mcp::with_meta(params, mcp::subscription_id_key, {});

    std::set<client::OwnerId> told;
    for (auto at = subscribers_.begin(), end = subscribers_.upper_bound(uri); at != end; ++at) {
      if (mcp::is_within(uri, at->first)) told.insert(at->second.begin(), at->second.end());
    }
    for (const client::OwnerId id : told)
      guests_.at(id)->notify(name, json::View::trusted(untagged));
  } else if (!name.starts_with("notifications/subscriptions/") &&
             !name.starts_with("notifications/tasks/")) {
    if (tell_all_that_keep_it(name, params)) return;
    // This names its question by an id, which means nothing to any other client.
    const bool is_for_sole_caller =
        name == "notifications/elicitation/complete" && callers_.size() == 1;
    Guest* const guest = is_for_sole_caller ? callers_.begin()->second : owner();
    if (guest != nullptr && guest->notify(name, params)) return;
    if (name == "notifications/message" && context_.log.enabled(Level::debug)) {
      context_.log(Level::debug, "log: {}",
                   client_->connection().transport().excerpt(params.text(), kibibyte));
    }
  }
}

}  // namespace mcpkeep::pool
