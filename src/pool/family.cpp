#include "pool/family.hpp"

#include <algorithm>

namespace mcpkeep::pool {
namespace {

bool is_in(const Entry& entry, mcp::Era era) {
  return entry.catalog() && entry.catalog()->greeting.era == era;
}

bool has_process(const Entry& entry) {
  return entry.state() == Entry::State::starting || entry.state() == Entry::State::running;
}

}  // namespace

Family::Family(const Context& context, const Services& services, config::Server server)
    : context_(context.about(server.name)),
      services_(services),
      server_(std::move(server)),
      sweep_(context.clock, [this] { sweep(); }) {}

void Family::share_with(const config::Server& server) {
  if (server_.idle_timeout != server.idle_timeout) {
    const Duration ours = server_.idle_timeout.value_or(default_idle_timeout);
    const Duration theirs = server.idle_timeout.value_or(default_idle_timeout);
    server_.idle_timeout =
        std::min(ours, theirs) == Duration::zero() ? Duration::zero() : std::max(ours, theirs);
  }
  server_.startup_timeout = std::max(server_.startup_timeout, server.startup_timeout);
  server_.stop_grace = std::max(server_.stop_grace, server.stop_grace);
  server_.send_cancellations = server_.send_cancellations && server.send_cancellations;
}

Entry& Family::place(Guest& guest, Purpose purpose) {
  if (guest.id_ == 0) guest.id_ = ++last_guest_;
  Entry* entry = stateless_for(guest);
  if (entry == nullptr) {
    const bool stays = guest.entry_ != nullptr && fits(*guest.entry_, guest, purpose);
    entry = stays ? guest.entry_ : &find_or_add(guest, purpose);
  }
  if (entry != guest.entry_) {
    if (guest.entry_ != nullptr) guest.entry_->guests().remove(guest);
    entry->guests().add(guest);
    guest.on_catalog();
  }
  if (purpose == Purpose::call) entry->guests().admit(guest);
  return *entry;
}

bool Family::needs_roots(const Guest& guest) const {
  const Visitor& visitor = guest.visitor;
  return habits_.asks_roots && visitor.profile.abilities.roots && !visitor.roots &&
         stateless_for(guest) == nullptr;
}

std::size_t Family::copies() const {
  return std::ranges::count_if(entries_, has_process);
}

void Family::close(const Failure& failure) {
  closed_ = failure;
  for (Entry& entry : entries_) entry.close();
}

Entry* Family::stateless_for(const Guest& guest) const {
  if (stateless_ == nullptr || scope_of(guest) != 0) return nullptr;
  if (guest.visitor.profile.prefers_legacy && !refuses_legacy_) return nullptr;
  // One that has state in another process stays with it.
  return guest.has_called_ ? guest.entry_ : stateless_;
}

bool Family::fits(Entry& entry, const Guest& guest, Purpose purpose) const {
  const Profile& wanted = guest.visitor.profile;
  if (entry.scope() != scope_of(guest) || entry.profile().abilities != wanted.abilities)
    return false;
  if (entry.profile().prefers_legacy != wanted.prefers_legacy && !is_in(entry, mcp::Era::legacy))
    return false;
  return purpose == Purpose::catalog || entry.guests().suit(guest);
}

Entry& Family::find_or_add(const Guest& guest, Purpose purpose) {
  Entry* found = nullptr;
  const Entry* alike = nullptr;
  for (Entry& entry : entries_) {
    if (entry.catalog() && fits(entry, guest, Purpose::catalog)) alike = &entry;
    if (!fits(entry, guest, purpose)) continue;
    if (found == nullptr || (has_process(entry) && !has_process(*found))) found = &entry;
  }
  if (found != nullptr) return *found;
  return entries_.emplace_back(*this, guest.visitor.profile, scope_of(guest), alike);
}

// Callers that cannot be told apart share one process even then.
client::OwnerId Family::scope_of(const Guest& guest) const {
  return server_.share == config::Share::client && guest.visitor.is_known ? guest.id_ : 0;
}

void Family::on_catalog(Entry& entry) {
  if (entry.scope() != 0) return;
  if (!is_in(entry, mcp::Era::modern)) {
    if (stateless_ == &entry && entry.catalog()) stateless_ = nullptr;
    return;
  }
  refuses_legacy_ |= entry.profile().prefers_legacy;
  if (stateless_ == nullptr) stateless_ = &entry;
}

// For one more process. At the limit, the one that will be missed least is stopped. Few clients end
// their sessions, so having called a process does not hold it: being present does.
bool Family::make_room() {
  if (copies() < context_.limits.max_copies) return true;
  const auto worth = [](Entry& entry) {
    return std::pair(entry.guests().any_called(), entry.connection().last_used());
  };
  Entry* spare = nullptr;
  for (Entry& entry : entries_) {
    if (entry.state() != Entry::State::running || entry.busy() || entry.guests().hold_process())
      continue;
    if (spare == nullptr || worth(entry) < worth(*spare)) spare = &entry;
  }
  if (spare != nullptr) spare->stop("another client needs its place (max_copies)");
  return spare != nullptr;
}

// One entry of each profile stays, with its catalog and what was observed of it.
void Family::sweep() {
  for (auto at = entries_.begin(); at != entries_.end();) {
    const bool unused = at->state() == Entry::State::stopped && at->guests().empty() && !at->busy();
    const bool spare =
        unused && &*at != stateless_ &&
        (at->scope() != 0 || std::any_of(entries_.begin(), at, [&](const Entry& earlier) {
           return earlier.scope() == 0 && earlier.profile() == at->profile();
         }));
    at = spare ? entries_.erase(at) : std::next(at);
  }
}

}  // namespace mcpkeep::pool
