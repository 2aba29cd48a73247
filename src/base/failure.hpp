// Why a call or a start failed. Every front end reports the same value.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "base/signal.hpp"

namespace mcpkeep {

// The closed list of docs/errors.md. Callers match on the names, so a name never changes.
enum class FailureKind {
  invalid_request,
  unknown_tool,
  tool_error,
  rpc_error,
  needs_input,
  bad_reply,
  timeout,
  cancelled,
  exited,
  unsupported_version,
  bad_config,
  program_not_found,
  interpreter_not_found,
  not_a_program,
  directory_not_found,
  permission_denied,
  spawn_failed,
  cannot_confine,
  disconnected,
  name_not_found,
  unreachable,
  tls_failed,
  unauthorized,
  forbidden,
  url_not_found,
  rate_limited,
  server_error,
  http_error,
  html_page,
  limit_exceeded,
  shutting_down,
};

enum class Stage { config, spawn, handshake, list, call };

std::string_view name_of(FailureKind kind);
std::string_view name_of(Stage stage);

// Whether the failure is that no connection to a remote server could be made.
bool is_out_of_reach(FailureKind kind);
// Whether a remote server refused the request without running it.
bool is_turned_away(FailureKind kind);

// How a server's process ended.
struct ExitStatus {
  int code = 0;    // meaningful when `signal` is 0
  int signal = 0;  // the signal that ended it
  bool signalled_by_us = false;
  bool left_children = false;  // processes of its tree outlived it, and were then ended

  bool operator==(const ExitStatus&) const = default;
};

// "exited with status 1", "was killed by SIGSEGV".
std::string describe(const ExitStatus& status);

struct Failure {
  FailureKind kind;
  std::string reason;  // continues the sentence `Server "NAME" …`
  Stage stage = Stage::call;
  bool may_have_run = false;  // some of the call reached the server
  std::string server;         // as the caller's config names it
  std::optional<ExitStatus> exit;
  std::string stderr_tail;
  std::string stdout_tail;              // what it printed there that was not a message
  std::uint64_t stray_lines = 0;        // how many lines of that there were
  std::vector<std::string> hints;       // sentences on the likely cause and the fix
  std::string next;                     // a sentence on what happens next, if there is no back-off
  std::optional<Duration> retry_after;  // zero if the next call starts the server at once
  std::string rpc_error;                // the server's JSON-RPC error object, as JSON
};

// The whole explanation, printable: a paragraph, then the end of the server's output. A tool's own
// error is returned as the tool wrote it.
std::string describe(const Failure& failure);

// The explanation without what became of the call and what happens next, for a failed start.
std::string describe_cause(const Failure& failure);

}  // namespace mcpkeep
