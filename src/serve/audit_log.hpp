// One JSON line for each tool call. A thread of its own writes them, so a slow disk holds up
// neither calls nor the start of servers. Loop thread only.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/alive.hpp"
#include "gateway/gateway.hpp"
#include "os/io/worker.hpp"
#include "serve/audit_file.hpp"

namespace mcpkeep::serve {

class AuditLog : Pinned {
 public:
  // It must outlive the gateway's calls, whose ends it writes.
  AuditLog(io::Loop& loop, gateway::Gateway& gateway, AuditFile file, bool with_arguments);
  // Writes what is left, or logs how much that was.
  ~AuditLog();

  void reopen();

  // The lines for which there was no room, since the start.
  std::uint64_t lost() const { return lost_; }

 private:
  void add(const gateway::Ended& call);
  void note_losses();
  void flush();
  void on_written(int reopening_error, int error);

  gateway::Traffic& traffic_;
  const Log& log_;
  AuditFile file_;  // the worker's while `is_writing_`
  bool is_writing_ = false;
  bool wants_reopening_ = false;
  int last_error_ = 0;
  std::string waiting_;
  std::uint64_t lost_ = 0;
  std::uint64_t lost_and_noted_ = 0;
  Timer timer_;
  std::optional<io::Worker> worker_;
  Alive alive_;
};

}  // namespace mcpkeep::serve
