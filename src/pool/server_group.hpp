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

class ServerGroup : Pinned {
 public:
  enum class Purpose { catalog, call };

  ServerGroup(Pool& pool, std::string key, config::Server server);

  // Of the holders' settings and limits, the most generous hold.
  void add(GroupRef& ref);
  void remove(GroupRef& ref, ReleaseMode mode);
  void on_ref_changed();
  // Has all who wait here look again, since some belong to another family now.
  void recall();

  // Seats the guest, moving it if need be. It starts nothing. The entry lives while it has guests,
  // demands or a process.
  Instance& place(Binding& binding, Purpose purpose);
  // Whether the guest must say what its roots are before it can be seated for a call.
  bool needs_roots(const Binding& binding) const;
  // Whether the server is to run from the moment that this guest's client is there.
  bool starts_with(const Binding& binding) const {
    return declares_channel_ || binding.config().start == config::Start::on_attach;
  }
  // Null unless calls must wait for their turn.
  CallQueue* call_queue() {
    return server_.replicas > 1 || server_.max_concurrency > 0 ? &call_queue_ : nullptr;
  }
  // Some entry, even if nobody has been seated.
  Instance& first_instance();

  const config::Server& server() const { return server_; }
  // Whether a holder has given it that name, or the last one did.
  bool is_named(std::string_view name) const;
  const std::list<GroupRef*>& refs() const { return refs_; }
  // It serves only the calls that it has.
  bool is_retired() const { return refs_.empty() && release_mode_ == ReleaseMode::retire; }

  const std::list<Instance>& instances() const { return instances_; }
  std::list<Instance>& instances() { return instances_; }
  const ServerLog& server_log() const { return server_log_; }
  // The attempts to start a process, and the processes that are starting or running now.
  std::uint64_t starts() const { return starts_; }
  std::size_t copies() const;
  // The variables that set it apart from the launch of its agent's previous conversation.
  const std::vector<std::string>& conversation_variables() const { return conversation_variables_; }
  // Calls that wait for a process or for their turn.
  std::size_t waiting_calls() const;

 private:
  friend class Instance;
  friend class Pool;
  friend class Admission;
  friend class CallQueue;

  std::string_view account_of(const Binding& binding) const;
  mcp::Abilities abilities_of(const Binding& binding) const;
  bool prefers_legacy(const Binding& binding) const;
  void introduce(Binding& binding);
  Instance* stateless_for(const Binding& binding) const;
  bool fits(Instance& instance, const Binding& binding, Purpose purpose) const;
  bool may_widen(const Binding& binding) const;
  bool may_join(const Instance& wider, const Binding& binding) const;
  Instance& choose(const Binding& binding, Purpose purpose);
  Instance& find_or_add(const Binding& binding, const mcp::Abilities& abilities, Purpose purpose);
  Instance* widest_process_for(const Binding& binding, Purpose purpose);
  client::OwnerId scope_of(const Binding& binding) const;
  static void move(Binding& binding, Instance& instance);

  // For turns.
  bool can_serve(Instance& instance, const Binding& binding) const;
  bool add_replica(const Instance& alike, const Binding& binding);
  static void bind(Binding& binding, Instance& instance);

  // For entries.
  void on_catalog(Instance& instance);
  bool make_room();
  void stop_redundant_processes();
  void drop_spare_instances();

  // In family_holders.cpp.
  void take_settings(const GroupRef& ref, bool is_first);
  void set_log(bool with_debug);
  void write(LogEntry entry);
  void on_build_seen(const std::string& build);
  void close();
  void sweep();

  Pool& pool_;
  std::string key_;
  std::uint64_t number_;
  config::Server server_;
  Limits limits_;
  Context context_;
  ServerLog server_log_;
  std::list<GroupRef*> refs_;
  std::optional<ReleaseMode> release_mode_;  // of the last holder to go
  Time released_at_;
  bool settings_are_stale_ = false;
  std::optional<std::string> newer_build_;
  ObservedBehavior observed_;
  ObservedBehavior saved_observed_;  // as the store has it
  bool declares_channel_ = false;
  std::vector<std::string> conversation_variables_;
  std::uint64_t starts_ = 0;
  std::size_t usual_memory_ = 0;  // of a process, when last measured
  std::map<std::string, Instance*, std::less<>>
      stateless_;  // by account: the first to turn out modern
  bool refuses_legacy_ = false;
  Timer sweep_;
  CallQueue call_queue_;
  std::list<Instance> instances_;
};

}  // namespace mcpkeep::pool
