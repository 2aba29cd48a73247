// The daemon's requests, and an attached client's ledger. Each line of the input is one step, by
// its first byte: `?` a request to the daemon, `>` a line from the editor, `<` a message from the
// daemon, and any other the loss of the daemon.
#include "base/text.hpp"
#include "daemon/client/replay_state.hpp"
#include "daemon/protocol.hpp"
#include "require.hpp"
#include "shell/messages.hpp"

namespace mcpkeep::fuzz {
namespace {

constexpr std::size_t deepest = 64;

void check_request(json::View request) {
  const std::string attachment = encode(daemon::attachment_of(request));
  require(is_strict_json(attachment), "an attachment is strict JSON");
  const std::string again = encode(daemon::attachment_of(json::View::trusted(attachment)));
  require(again == attachment, "an attachment survives the socket");

  const std::string line = app::encode_shell_request(app::shell_options_of(request), {});
  require(json::scan(line, SIZE_MAX) && line.find('\n') == std::string::npos,
          "a shell request is a line");
  require(app::encode_shell_request(app::shell_options_of(json::View::trusted(line)), {}) == line,
          "a shell request survives the socket");
}

void check_lines(const std::string& lines, bool are_for_daemon) {
  require(lines.empty() || lines.ends_with('\n'), "lines are whole");
  for (const std::string_view line : split(lines, '\n')) {
    if (line.empty()) continue;
    const auto scanned = json::scan(line, SIZE_MAX);
    require(static_cast<bool>(scanned), "each line is JSON");
    require(!are_for_daemon || !scanned->value["method"].equals("tools/call"),
            "no call is sent again");
  }
}

// The daemon's own messages are valid and compact, so only such are given to the ledger.
void receive(daemon::ReplayState& replay, json::View message) {
  std::string line;
  json::append_compact(line, message);
  std::string out;
  if (replay.on_received(line, out)) out.append(line) += '\n';
  check_lines(out, false);
}

void check(std::string_view steps) {
  const Failure failure{FailureKind::disconnected, "was lost"};
  daemon::ReplayState replay;
  for (const std::string_view step : split(steps, '\n')) {
    if (step.empty()) continue;
    const auto scanned = json::scan(step.substr(1), deepest);
    if (step[0] == '?') {
      if (scanned) check_request(scanned->value);
    } else if (step[0] == '>') {
      replay.on_sent(step.substr(1));
    } else if (step[0] == '<') {
      if (scanned) receive(replay, scanned->value);
    } else {
      check_lines(replay.on_lost(failure), false);
      check_lines(replay.replay(), true);
    }
  }
  const bool had_open_requests = replay.has_open_requests();
  const std::string last = replay.fail_all(failure);
  check_lines(last, false);
  require(last.empty() != had_open_requests, "what is open fails");
  require(replay.fail_all(failure).empty(), "nothing fails twice");
}

}  // namespace
}  // namespace mcpkeep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mcpkeep::fuzz::check(mcpkeep::fuzz::text_of(data, size));
  return 0;
}
