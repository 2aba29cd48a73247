// All entries of one launch, and which of them serves whom. Loop thread only.
//
// A modern server is told of its client with each request, so one process serves all. A legacy one
// is told once: it serves clients of one profile, and of the same roots if it asks for them. Once
// it has been seen to put questions, each further client that could be asked gets a process of its
// own.
#pragma once

#include <list>

#include "pool/entry.hpp"

namespace mcpkeep::pool {

class Family : Pinned {
 public:
  enum class Purpose { catalog, call };

  Family(const Context& context, const Services& services, config::Server server);

  // Another configured name for the same launch. The more patient of each setting holds.
  void share_with(const config::Server& server);

  // Seats the guest, moving it if need be. It starts nothing. The entry lives while it has guests,
  // demands or a process.
  Entry& place(Guest& guest, Purpose purpose);
  // Whether the guest must say what its roots are before it can be seated for a call.
  bool needs_roots(const Guest& guest) const;

  // Fails all calls and demands, now and later, and stops the servers.
  void close(const Failure& failure);

  const std::list<Entry>& entries() const { return entries_; }
  // The attempts to start a process, and the processes that are starting or running now.
  std::uint64_t starts() const { return starts_; }
  std::size_t copies() const;

 private:
  friend class Entry;

  Entry* stateless_for(const Guest& guest) const;
  bool fits(Entry& entry, const Guest& guest, Purpose purpose) const;
  Entry& find_or_add(const Guest& guest, Purpose purpose);
  client::OwnerId scope_of(const Guest& guest) const;

  // For entries.
  void on_catalog(Entry& entry);
  bool make_room();
  void sweep();

  Context context_;
  const Services& services_;
  config::Server server_;
  Habits habits_;
  std::optional<Failure> closed_;
  client::OwnerId last_guest_ = 0;
  std::uint64_t starts_ = 0;
  Entry* stateless_ = nullptr;  // the first that turned out modern
  bool refuses_legacy_ = false;
  Timer sweep_;
  std::list<Entry> entries_;
};

}  // namespace mcpkeep::pool
