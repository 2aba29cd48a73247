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
  if (guest.id_ == 0) introduce(guest);
  // The process that has shown the server to be a channel goes to the first client that needs one.
  if (Entry* const seat = guest.entry_; declares_channel_ && seat != nullptr &&
                                        seat->scope() == 0 && scope_of(guest) != 0 &&
                                        seat->calls() == 0)
    seat->dedicate_to(guest);
  Entry* entry = stateless_for(guest);
  if (entry == nullptr) entry = &choose(guest, purpose);
  if (server_.replicas > 1 && entry->state() != Entry::State::running) {
    // A replica that runs is better than one whose start may yet fail.
    for (Entry& other : entries_) {
      if (readiness(other) > readiness(*entry) && can_serve(other, guest)) entry = &other;
    }
  }
  move(guest, *entry);
  if (purpose != Purpose::call) return *entry;
  if (entry->guests().leftovers_block(guest))
    entry->stop("it may still be working on a call of a client that has gone");
  entry->guests().admit(guest);
  return *entry;
}

void Family::introduce(Guest& guest) {
  guest.id_ = ++pool_.last_guest_;
  if (guest.visitor.number == 0) guest.visitor.number = guest.id_;
  auto variables = pool_.conversations_.add(guest.config(), guest.visitor.label);
  if (!variables.empty()) conversation_variables_ = std::move(variables);
}

void Family::move(Guest& guest, Entry& entry) {
  if (guest.entry_ == &entry) return;
  guest.unseat();
  entry.guests().add(guest);
  guest.on_catalog();
}

Entry& Family::first_entry() {
  const Profile profile =
      spans_agents(server_.share) ? Profile{mcp::Abilities::all(), true} : Profile();
  return entries_.empty() ? entries_.emplace_back(*this, profile, nullptr) : entries_.front();
}

bool Family::needs_roots(const Guest& guest) const {
  const Visitor& visitor = guest.visitor;
  return observed_.asks_roots && visitor.profile.abilities.roots && !visitor.roots &&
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

// What a process for this guest is told.
mcp::Abilities Family::abilities_of(const Guest& guest) const {
  return spans_agents(server_.share) ? mcp::Abilities::all() : guest.visitor.profile.abilities;
}

bool Family::prefers_legacy(const Guest& guest) const {
  return spans_agents(server_.share) || guest.visitor.profile.prefers_legacy;
}

Entry* Family::stateless_for(const Guest& guest) const {
  const auto first = stateless_.find(account_of(guest));
  if (first == stateless_.end() || scope_of(guest) != 0) return nullptr;
  if (prefers_legacy(guest) && !refuses_legacy_) return nullptr;
  // One that has state in another process stays with it.
  return guest.has_called_ ? guest.entry_ : first->second;
}

bool Family::fits(Entry& entry, const Guest& guest, Purpose purpose) const {
  const Profile& told = entry.profile();
  if (entry.scope() != scope_of(guest) || told.account != account_of(guest)) return false;
  if (told.abilities != abilities_of(guest)) {
    if (!may_join(entry, guest)) return false;
  } else if (told.prefers_legacy != prefers_legacy(guest) && !is_in(entry, mcp::Era::legacy) &&
             !(told.prefers_legacy && observed_.lists_for(told.abilities) != nullptr)) {
    return false;
  }
  return purpose == Purpose::catalog || entry.guests().suit(guest);
}

// Whether the guest could do with a process that was told of more than its client can do. An MCP
// client is also given prompts and resources, so those must have been listed for it.
bool Family::may_widen(const Guest& guest) const {
  if (observed_.has_asked() || scope_of(guest) != 0) return false;
  const Observed::Lists* const own = observed_.lists_for(abilities_of(guest));
  return own != nullptr && (!own->others.empty() || !guest.visitor.is_known);
}

bool Family::may_join(const Entry& wider, const Guest& guest) const {
  const mcp::Abilities& told = wider.profile().abilities;
  if (!may_widen(guest) || !told.includes(abilities_of(guest))) return false;
  if (guest.entry_ == &wider) {
    // Its own calls may have changed the lists since, or the process has yet to show them.
    if (guest.has_state_) return true;
    if (guest.has_called_ && observed_.lists_for(told) == nullptr) return true;
  }
  return !is_in(wider, mcp::Era::modern) && observed_.lists_are_same(abilities_of(guest), told);
}

Entry& Family::choose(const Guest& guest, Purpose purpose) {
  Entry* const seat = guest.entry_;
  const bool seat_fits = seat != nullptr && fits(*seat, guest, purpose);
  const bool is_settled = guest.has_state_ || (guest.has_called_ && purpose == Purpose::catalog);
  if (seat_fits && (is_settled || !may_widen(guest))) return *seat;
  if (!may_widen(guest)) return find_or_add(guest, abilities_of(guest), purpose);
  if (Entry* const widest = widest_process_for(guest, purpose)) return *widest;
  if (purpose == Purpose::call)
    return find_or_add(guest, observed_.widest_for(abilities_of(guest)), purpose);
  return seat_fits ? *seat : find_or_add(guest, abilities_of(guest), purpose);
}

// Of two that were told of the same, the guest's own.
Entry* Family::widest_process_for(const Guest& guest, Purpose purpose) {
  Entry* widest = nullptr;
  for (Entry& entry : entries_) {
    if (!has_process(entry) || !fits(entry, guest, purpose)) continue;
    const mcp::Abilities& told = entry.profile().abilities;
    if (widest == nullptr ||
        (told == widest->profile().abilities ? &entry == guest.entry_
                                             : told.includes(widest->profile().abilities)))
      widest = &entry;
  }
  return widest;
}

Entry& Family::find_or_add(const Guest& guest, const mcp::Abilities& abilities, Purpose purpose) {
  const bool is_wider = abilities != abilities_of(guest);
  // Only a server that has been listed in the legacy era is told of more.
  const Profile profile{abilities, is_wider || prefers_legacy(guest),
                        std::string(account_of(guest))};
  const auto fits_for = [&](Entry& entry, Purpose wanted) {
    if (entry.profile().abilities != abilities) return false;
    if (!is_wider) return fits(entry, guest, wanted);
    return entry.scope() == 0 && entry.profile().account == profile.account &&
           (entry.profile().prefers_legacy || is_in(entry, mcp::Era::legacy)) &&
           (wanted == Purpose::catalog || entry.guests().suit(guest));
  };
  Entry* found = nullptr;
  const Entry* alike = nullptr;
  for (Entry& entry : entries_) {
    if (entry.catalog() && fits_for(entry, Purpose::catalog)) alike = &entry;
    if (!fits_for(entry, purpose)) continue;
    if (found == nullptr || (has_process(entry) && !has_process(*found))) found = &entry;
  }
  if (found != nullptr) return *found;
  Entry& added = entries_.emplace_back(*this, profile, alike);
  if (scope_of(guest) != 0) added.dedicate_to(guest);
  return added;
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
  if (spare == nullptr) spare = &entries_.emplace_back(*this, alike.profile(), &alike);
  if (alike.scope() != 0) spare->dedicate_to(guest);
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
  const bool is_per_client = server_.share == config::Share::client || declares_channel_;
  return is_per_client && guest.visitor.is_known ? guest.visitor.number : 0;
}

void Family::on_catalog(Entry& entry) {
  declares_channel_ = entry.catalog()->greeting.declares_channel();
  if (entry.scope() != 0) return;
  if (!is_in(entry, mcp::Era::modern)) {
    std::erase_if(stateless_, [&](const auto& first) { return first.second == &entry; });
    observed_.record(entry.profile().abilities, *entry.catalog());
    if (entries_.size() > 1) sweep_.soon();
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

// A process that was started to learn what it lists for some capabilities is not needed beside one
// that its clients may join.
void Family::stop_redundant_processes() {
  if (observed_.has_asked() || observed_.lists.size() < 2) return;
  for (Entry& entry : entries_) {
    if (entry.state() != Entry::State::running || entry.busy() || entry.guests().any_called())
      continue;
    const std::vector<Guest*> guests = entry.guests().all();
    for (Guest* guest : guests) {
      Entry* const widest =
          may_widen(*guest) ? widest_process_for(*guest, Purpose::catalog) : nullptr;
      if (widest != nullptr) move(*guest, *widest);
    }
    if (!guests.empty() && entry.guests().are_all_gone())
      entry.stop("another process lists the same, and serves its clients");
  }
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
