// Which entry serves whom. The holders are in family_holders.cpp.
#include <algorithm>

#include "pool/pool.hpp"

namespace mcpkeep::pool {
namespace {

bool is_in(const Entry& entry, mcp::Era era) {
  return entry.catalog() && entry.catalog()->greeting.era == era;
}

bool has_process(const Entry& entry) {
  return entry.state() == Entry::State::starting || entry.state() == Entry::State::running;
}

int readiness(const Entry& entry) {
  return entry.state() == Entry::State::running ? 2 : has_process(entry) ? 1 : 0;
}

}  // namespace

Entry& Family::place(Guest& guest, Purpose purpose) {
  if (guest.id_ == 0) guest.id_ = ++pool_.last_guest_;
  Entry* entry = stateless_for(guest);
  if (entry == nullptr) {
    const bool stays = guest.entry_ != nullptr && fits(*guest.entry_, guest, purpose);
    entry = stays ? guest.entry_ : &find_or_add(guest, purpose);
  }
  if (server_.replicas > 1 && entry->state() != Entry::State::running) {
    // A replica that runs is better than one whose start may yet fail.
    for (Entry& other : entries_) {
      if (readiness(other) > readiness(*entry) && can_serve(other, guest)) entry = &other;
    }
  }
  move(guest, *entry);
  if (purpose == Purpose::call) entry->guests().admit(guest);
  return *entry;
}

void Family::move(Guest& guest, Entry& entry) {
  if (guest.entry_ == &entry) return;
  guest.unseat();
  entry.guests().add(guest);
  guest.on_catalog();
}

Entry& Family::first_entry() {
  return entries_.empty() ? entries_.emplace_back(*this, Profile(), 0, nullptr) : entries_.front();
}

bool Family::needs_roots(const Guest& guest) const {
  const Visitor& visitor = guest.visitor;
  return habits_.asks_roots && visitor.profile.abilities.roots && !visitor.roots &&
         stateless_for(guest) == nullptr;
}

std::size_t Family::copies() const {
  return std::ranges::count_if(entries_, has_process);
}

std::size_t Family::waiting_calls() const {
  std::size_t count = turns_.waiting();
  for (const Entry& entry : entries_) count += entry.waiting_calls();
  return count;
}

std::string_view Family::account_of(const Guest& guest) const {
  if (server_.share == config::Share::all) return {};
  return guest.visitor.profile.account;
}

Entry* Family::stateless_for(const Guest& guest) const {
  const auto first = stateless_.find(account_of(guest));
  if (first == stateless_.end() || scope_of(guest) != 0) return nullptr;
  if (guest.visitor.profile.prefers_legacy && !refuses_legacy_) return nullptr;
  // One that has state in another process stays with it.
  return guest.has_called_ ? guest.entry_ : first->second;
}

bool Family::fits(Entry& entry, const Guest& guest, Purpose purpose) const {
  const Profile& wanted = guest.visitor.profile;
  if (entry.scope() != scope_of(guest) || entry.profile().abilities != wanted.abilities ||
      entry.profile().account != account_of(guest))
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
  Profile profile = guest.visitor.profile;
  profile.account = account_of(guest);
  return entries_.emplace_back(*this, profile, scope_of(guest), alike);
}

bool Family::can_serve(Entry& entry, const Guest& guest) const {
  if (stateless_for(guest) == nullptr) return fits(entry, guest, Purpose::call);
  return entry.scope() == 0 && entry.profile().account == account_of(guest) &&
         is_in(entry, mcp::Era::modern);
}

// One that is backing off keeps its place, or a server that cannot run twice would be started
// without end.
bool Family::add_replica(const Entry& alike, const Guest& guest) {
  Entry* spare = nullptr;
  std::size_t taken = 0;
  for (Entry& entry : entries_) {
    if (&entry != &alike && !can_serve(entry, guest)) continue;
    if (entry.state() != Entry::State::stopped || entry.backoff() > Duration::zero()) {
      ++taken;
    } else if (spare == nullptr) {
      spare = &entry;
    }
  }
  if (taken >= server_.replicas || copies() >= limits_.max_copies || is_retired()) return false;
  if (spare == nullptr)
    spare = &entries_.emplace_back(*this, alike.profile(), alike.scope(), &alike);
  spare->warm();
  return true;
}

void Family::bind(Guest& guest, Entry& entry) {
  move(guest, entry);
  entry.guests().admit(guest);
  guest.is_bound_ = guest.visitor.has_session || entry.scope() != 0;
}

// Callers that cannot be told apart share one process even then.
client::OwnerId Family::scope_of(const Guest& guest) const {
  return server_.share == config::Share::client && guest.visitor.is_known ? guest.id_ : 0;
}

void Family::on_catalog(Entry& entry) {
  if (entry.scope() != 0) return;
  if (!is_in(entry, mcp::Era::modern)) {
    if (entry.catalog())
      std::erase_if(stateless_, [&](const auto& first) { return first.second == &entry; });
    return;
  }
  refuses_legacy_ |= entry.profile().prefers_legacy;
  stateless_.try_emplace(entry.profile().account, &entry);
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
void Family::drop_spare_entries() {
  for (auto at = entries_.begin(); at != entries_.end();) {
    const auto first = stateless_.find(at->profile().account);
    const bool must_stay = (first != stateless_.end() && first->second == &*at) ||
                           (server_.replicas > 1 && at->backoff() > Duration::zero());
    const bool spare =
        at->is_unused() && !must_stay &&
        (at->scope() != 0 || std::any_of(entries_.begin(), at, [&](const Entry& earlier) {
           return earlier.scope() == 0 && earlier.profile() == at->profile();
         }));
    at = spare ? entries_.erase(at) : std::next(at);
  }
}

}  // namespace mcpkeep::pool
