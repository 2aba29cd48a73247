// All entries of one launch, and which of them serves whom. Loop thread only.
//
// A modern server is told of its client with each request, so one process serves all. A legacy one
// is told once. It serves the clients that have those capabilities, and those that have fewer while
// it lists the same for them and has never asked anything. If it asks for roots, its clients have
// the same roots. Once it has been seen to put questions, each further client that could be asked
// gets a process of its own. Under a `share` that spans agents it is told of every capability, and
// only roots split it.
#pragma once

#include <list>
#include <map>

#include "pool/call_queue.hpp"
#include "pool/group_ref.hpp"
#include "pool/instance.hpp"
#include "pool/server_log.hpp"

namespace mcpkeep::pool {

class Pool;

class Family : Pinned {
 public:
  enum class Purpose { catalog, call };

  Family(Pool& pool, std::string key, config::Server server);

  // Of the holders' settings and limits, the most generous hold.
  void add(Holder& holder);
  void remove(Holder& holder, Parting parting);
  void on_holder_changed();
  // Has all who wait here look again, since some belong to another family now.
  void recall();

  // Seats the guest, moving it if need be. It starts nothing. The entry lives while it has guests,
  // demands or a process.
  Entry& place(Guest& guest, Purpose purpose);
  // Whether the guest must say what its roots are before it can be seated for a call.
  bool needs_roots(const Guest& guest) const;
  // Whether the server is to run from the moment that this guest's client is there.
  bool starts_with(const Guest& guest) const {
    return declares_channel_ || guest.config().start == config::Start::on_attach;
  }
  // Null unless calls must wait for their turn.
  Turns* turns() { return server_.replicas > 1 || server_.max_concurrency > 0 ? &turns_ : nullptr; }
  // Some entry, even if nobody has been seated.
  Entry& first_entry();

  const config::Server& server() const { return server_; }
  // Whether a holder has given it that name, or the last one did.
  bool is_named(std::string_view name) const;
  const std::list<Holder*>& holders() const { return holders_; }
  // It serves only the calls that it has.
  bool is_retired() const { return holders_.empty() && parting_ == Parting::retire; }

  const std::list<Entry>& entries() const { return entries_; }
  std::list<Entry>& entries() { return entries_; }
  const Journal& journal() const { return journal_; }
  // The attempts to start a process, and the processes that are starting or running now.
  std::uint64_t starts() const { return starts_; }
  std::size_t copies() const;
  // The variables that set it apart from the launch of its agent's previous conversation.
  const std::vector<std::string>& conversation_variables() const { return conversation_variables_; }
  // Calls that wait for a process or for their turn.
  std::size_t waiting_calls() const;

 private:
  friend class Entry;
  friend class Pool;
  friend class Room;
  friend class Turns;

  std::string_view account_of(const Guest& guest) const;
  mcp::Abilities abilities_of(const Guest& guest) const;
  bool prefers_legacy(const Guest& guest) const;
  void introduce(Guest& guest);
  Entry* stateless_for(const Guest& guest) const;
  bool fits(Entry& entry, const Guest& guest, Purpose purpose) const;
  bool may_widen(const Guest& guest) const;
  bool may_join(const Entry& wider, const Guest& guest) const;
  Entry& choose(const Guest& guest, Purpose purpose);
  Entry& find_or_add(const Guest& guest, const mcp::Abilities& abilities, Purpose purpose);
  Entry* widest_process_for(const Guest& guest, Purpose purpose);
  client::OwnerId scope_of(const Guest& guest) const;
  static void move(Guest& guest, Entry& entry);

  // For turns.
  bool can_serve(Entry& entry, const Guest& guest) const;
  bool add_replica(const Entry& alike, const Guest& guest);
  static void bind(Guest& guest, Entry& entry);

  // For entries.
  void on_catalog(Entry& entry);
  bool make_room();
  void stop_redundant_processes();
  void drop_spare_entries();

  // In family_holders.cpp.
  void take_settings(const Holder& holder, bool is_first);
  void set_log(bool with_debug);
  void write(Note note);
  void on_build_seen(const std::string& build);
  void close();
  void sweep();

  Pool& pool_;
  std::string key_;
  std::uint64_t number_;
  config::Server server_;
  Limits limits_;
  Context context_;
  Journal journal_;
  std::list<Holder*> holders_;
  std::optional<Parting> parting_;  // of the last holder to go
  Time parted_;
  bool settings_are_stale_ = false;
  std::optional<std::string> newer_build_;
  Observed observed_;
  Observed saved_observed_;  // as the store has it
  bool declares_channel_ = false;
  std::vector<std::string> conversation_variables_;
  std::uint64_t starts_ = 0;
  std::size_t usual_memory_ = 0;  // of a process, when last measured
  std::map<std::string, Entry*, std::less<>>
      stateless_;  // by account: the first to turn out modern
  bool refuses_legacy_ = false;
  Timer sweep_;
  Turns turns_;
  std::list<Entry> entries_;
};

}  // namespace mcpkeep::pool
