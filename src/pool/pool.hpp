// All families, by identity and build. Names, policy and call timeouts are no part of the key: they
// belong to a view of the pool, and many views can share one process. Loop thread only.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <string>
#include <vector>

#include "pool/admission.hpp"
#include "pool/conversations.hpp"
#include "pool/server_group.hpp"

namespace mcpkeep::pool {

class Pool : Pinned {
 public:
  // While it lives, it hears each note that any journal gets. It must only write.
  class Follower : Pinned {
   public:
    using Hear = std::function<void(const ServerGroup&, const LogEntry&)>;

    Follower(Pool& pool, Hear hear)
        : pool_(pool), place_(pool.followers_.insert(pool.followers_.end(), std::move(hear))) {}
    ~Follower() { pool_.followers_.erase(place_); }

   private:
    Pool& pool_;
    std::list<Hear>::iterator place_;
  };

  Pool(const Context& context, Services services)
      : context_(context), services_(std::move(services)), admission_(context, services_) {}

  // Starts nothing. The family lives while it has a holder or a process, and a while longer.
  // Whoever stays with the one that it has, `present`, says nothing of which build is the newest.
  ServerGroup& group_of(const config::Server& server, ServerGroup* present = nullptr);
  // The oldest first. Valid until the loop's next event.
  std::vector<ServerGroup*> groups();
  // Of those, the ones with that name: earlier builds may still be finishing their calls.
  std::vector<ServerGroup*> groups_named(std::string_view name);
  // Of all processes.
  std::vector<int> pids() const;

  const Services& services() const { return services_; }
  Admission& admission() { return admission_; }
  // Called, if set, whenever a process has ended.
  std::function<void()> on_ended;
  // Likewise when a start begins. It must only take note.
  std::function<void()> on_starting;

  // Fails every call, now and later, and stops all servers in parallel.
  void close();

 private:
  friend class Instance;
  friend class ServerGroup;

  void remove(const ServerGroup& group);

  const Context& context_;
  Services services_;
  Admission admission_;
  Conversations conversations_;
  std::optional<Failure> closed_;
  client::OwnerId last_binding_ = 0;
  std::uint64_t last_group_ = 0;
  std::list<Follower::Hear> followers_;
  std::multimap<std::string, ServerGroup> groups_;  // by a digest of the identity
};

}  // namespace mcpkeep::pool
