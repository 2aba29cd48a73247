#include "pool/call_queue.hpp"

#include <utility>

#include "pool/server_group.hpp"

namespace mcpkeep::pool {
namespace {

// A server may well take several calls at once, so calls wait for a replica, or for a process to
// come free, only during this first part of its start.
constexpr Duration patience_for_replica{1000};

// Callers that cannot be told apart are one client for each key.
std::string client_of(const Guest& guest) {
  return guest.visitor.is_known ? std::to_string(guest.id()) : "@" + guest.visitor.profile.account;
}

// A process that has left a call unanswered may be stuck in it, so it is not as free as another.
std::size_t load_of(Entry& entry) {
  if (entry.open_calls() > 0) return 1 + entry.open_calls();
  return entry.connection().owners().any ? 1 : 0;
}

}  // namespace

void Turn::leave() {
  if (turns_ == nullptr) return;
  Turns& turns = *turns_;
  turns.take_out(*this);
  granted_ = nullptr;
  turns.reconsider();
}

Turns::Turns(Family& family, Clock& clock)
    : family_(family), clock_(clock), timer_(clock, [this] { dispatch(); }) {}

Turns::~Turns() {
  while (!round_.empty()) round_.front()->turns.front()->leave();
  while (!served_.empty()) served_.front()->leave();
}

void Turns::await(Turn& turn, Guest& guest, std::size_t bytes, Turn::Granted granted) {
  turn.leave();
  turn.turns_ = this;
  turn.guest_ = &guest;
  turn.granted_ = std::move(granted);
  turn.bytes_ = bytes;
  turn.client_ = client_of(guest);
  const auto [found, is_new] = lines_.try_emplace(turn.client_);
  Line& line = found->second;
  if (is_new) line.place = round_.insert(round_.end(), &line);
  turn.place_ = line.turns.insert(line.turns.end(), &turn);
  bytes_ += bytes;
  if (++waiting_ > 1) return timer_.soon();
  if (const auto entry = choose(turn)) grant(turn, *entry);
}

void Turns::reconsider() {
  if (waiting_ > 0) timer_.soon();
}

// Counted, so that callers who wait again cannot keep this going.
void Turns::fail_waiting(const Failure& failure) {
  for (std::size_t count = waiting_; count > 0 && waiting_ > 0; --count) {
    Turn& turn = *round_.front()->turns.front();
    take_out(turn);
    std::exchange(turn.granted_, nullptr)(nullptr, &failure);
  }
}

// From the front again after each grant, whose callback may have changed any line.
void Turns::dispatch() {
  for (auto line = round_.begin(); line != round_.end();) {
    Turn& turn = *(*line)->turns.front();
    const auto entry = choose(turn);
    if (!entry) {
      ++line;
      continue;
    }
    round_.splice(round_.end(), round_, line);
    grant(turn, *entry);
    line = round_.begin();
  }
}

// Nothing, if the call is to go on waiting.
std::optional<Entry*> Turns::choose(const Turn& turn) {
  const Guest& guest = *turn.guest_;
  Entry* const home = guest.entry();
  if (home == nullptr || &home->family() != &family_) return nullptr;
  const config::Server& server = family_.server();
  const bool may_move = server.replicas > 1 && !guest.is_bound();

  Entry* freest = nullptr;
  std::size_t running = 0;
  std::size_t coming = 0;
  Time until = Time::min();
  // Ties go to the oldest, so that the others can fall idle. So do those that a reload has made
  // too many.
  for (Entry& entry : family_.entries_) {
    if (&entry != home && !(may_move && family_.can_serve(entry, guest))) continue;
    if (entry.meets(Entry::Need::process)) {
      if (++running > server.replicas) continue;
      if (freest == nullptr || load_of(entry) < load_of(*freest)) freest = &entry;
    } else if (entry.is_coming()) {
      ++coming;
      until = std::max(until, entry.wanted_since() + patience_for_replica);
    }
  }
  if (freest == nullptr || load_of(*freest) == 0) return freest;

  while (may_move && coming < waiting_ && family_.add_replica(*freest, guest)) {
    ++coming;
    until = clock_.now() + patience_for_replica;
  }
  const bool is_full =
      server.max_concurrency != 0 && freest->open_calls() >= server.max_concurrency;
  if (is_full) return std::nullopt;
  const bool has_room = server.max_concurrency != 0 && freest->open_calls() > 0;
  if (has_room || clock_.now() >= until) return freest;
  if (!timer_.running()) timer_.start_at(until);
  return std::nullopt;
}

void Turns::grant(Turn& turn, Entry* entry) {
  take_out(turn);
  if (entry != nullptr) {
    turn.turns_ = this;
    turn.place_ = served_.insert(served_.end(), &turn);
    family_.bind(*turn.guest_, *entry);
  }
  std::exchange(turn.granted_, nullptr)(entry, nullptr);
}

void Turns::take_out(Turn& turn) {
  turn.turns_ = nullptr;
  if (!turn.waiting()) {
    served_.erase(turn.place_);
    return;
  }
  --waiting_;
  bytes_ -= turn.bytes_;
  const auto line = lines_.find(turn.client_);
  line->second.turns.erase(turn.place_);
  if (!line->second.turns.empty()) return;
  round_.erase(line->second.place);
  lines_.erase(line);
}

}  // namespace mcpkeep::pool
