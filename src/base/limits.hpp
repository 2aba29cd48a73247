// The host-wide limits. Each member is named as its setting under the config's "mcpkeep" key, so a
// refusal can say what to raise.
#pragma once

#include <cstddef>

#include "base/clock.hpp"

namespace mcpkeep {

inline constexpr std::size_t kibibyte = 1024;
inline constexpr std::size_t mebibyte = 1024 * kibibyte;

struct Limits {
  std::size_t max_message_bytes = 64 * mebibyte;  // a request body, a server's line, a tool list
  std::size_t max_json_depth = 512;
  std::size_t max_tools = 10'000;  // per server
  std::size_t max_name_length = 64;
  std::size_t max_result_chars = 0;  // of a tool's result; zero is no limit
  std::size_t max_connections = 4096;
  std::size_t max_open_calls = 4096;  // per server
  std::size_t max_sessions =
      4096;  // Legacy sessions over HTTP. It also limits the calls that wait for a user's answer.
  std::size_t max_copies = 32;       // processes of one server, for clients that cannot share one
  std::size_t max_processes = 0;     // of all servers together; zero is no limit
  std::size_t memory_budget_mb = 0;  // of all servers together; zero is no limit
  std::size_t max_queue_bytes = 256 * mebibyte;   // per server: calls not yet written
  std::size_t max_buffer_bytes = 512 * mebibyte;  // all large buffers together
  std::size_t max_header_bytes = 64 * kibibyte;
  std::size_t stderr_tail_bytes = 4 * kibibyte;
  Duration http_timeout_ms{30'000};
  Duration session_timeout_ms{24 * 3'600'000};
  Duration daemon_idle_timeout_ms{15 * 60'000};
  Duration list_wait_ms{10'000};     // how long a listing waits for a server that is starting
  Duration list_timeout_ms{30'000};  // the later pages of a tool list, or a whole refresh
};

}  // namespace mcpkeep
