// mcpkeep ps: the servers of the daemon and of each `serve`.
#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "command.hpp"
#include "shell/desks.hpp"

namespace mcpkeep::app {
namespace {

constexpr std::array<std::string_view, 8> ps_headings = {"SERVER", "STATE", "PID",  "CLIENTS",
                                                         "MEMORY", "CALLS", "IDLE", "RESTARTS"};

struct Row {
  std::array<std::string, ps_headings.size()> cells;
  std::string notes;
};

std::string idle_text(std::int64_t milliseconds) {
  const std::int64_t seconds = milliseconds / 1000;
  if (seconds < 120) return fmt::format("{}s", seconds);
  return seconds < 7200 ? fmt::format("{}m", seconds / 60) : fmt::format("{}h", seconds / 3600);
}

Row row_of(json::View server) {
  const auto number = [&](std::string_view key) {
    return server[key].integer() ? std::string(server[key].text()) : "-";
  };
  const auto bytes = server["memory_bytes"].number();
  const auto idle = server["idle_ms"].integer();
  const bool is_busy = server["open_calls"].integer() > 0;
  Row row{{printable_line(shortened(server["server"].string(), 60)),
           printable_line(server["state"].string()), number("pid"), number("clients"),
           bytes ? fmt::format("{:.0f} MiB", *bytes / mebibyte) : "-", number("calls"),
           idle      ? idle_text(*idle)
           : is_busy ? "busy"
                     : "-",
           number("restarts")}};
  const auto note = [&](std::string_view label, std::string_view text) {
    if (!text.empty())
      row.notes += fmt::format("  {}: {}\n", label, printable_line(shortened(text, 400)));
  };
  std::string differences;
  for (const json::View name : server["differs_in"].elements()) {
    differences.append(differences.empty() ? "" : ", ").append(name.string());
    if (name.equals("cwd")) differences += fmt::format(" ({})", server["directory"].string());
  }
  note("not shared, as it differs in", differences);
  note("waiting", server["waiting_because"].string());
  const std::string failure = server["last_failure"]["error"].string();
  note("last failure", std::string_view(failure).substr(0, failure.find('\n')));
  return row;
}

std::string table_of(const std::vector<json::Text>& servers) {
  std::vector<Row> rows(1);
  std::ranges::copy(ps_headings, rows[0].cells.begin());
  for (const json::Text& server : servers) rows.push_back(row_of(server.view()));
  std::stable_sort(rows.begin() + 1, rows.end(),
                   [](const Row& a, const Row& b) { return a.cells[0] < b.cells[0]; });
  std::array<std::size_t, ps_headings.size()> widths{};
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::max(widths[i], row.cells[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    text += fmt::format("{:<{}}  {:<{}}", row.cells[0], widths[0], row.cells[1], widths[1]);
    for (std::size_t i = 2; i < widths.size(); ++i)
      text += fmt::format("  {:>{}}", row.cells[i], widths[i]);
    text += '\n' + row.notes;
  }
  return text;
}

class Ps final : public Command {
 public:
  Description describe() override {
    return {"ps",
            "Show the servers of the daemon, and of each `serve`",
            "  mcpkeep ps\n  mcpkeep ps --json",
            {{"--json", "", &json_, "Print an array, with an object for each process"}}};
  }

  int run(const Invocation& invocation) override {
    Desks desks(invocation);
    std::string text;
    json::Writer out;
    out.begin_array();
    for (daemon::Line& line : desks.lines()) {
      std::vector<json::Text> servers;
      if (!desks.ask(line, R"({"request":"ps"})",
                     [&](json::View row) { servers.emplace_back(row); }))
        continue;
      text += fmt::format("{}{}, mcpkeep {}\n{}", text.empty() ? "" : "\n", title_of(line),
                          printable_line(line.version()),
                          servers.empty() ? "No servers.\n" : table_of(servers));
      for (const json::Text& server : servers) {
        out.begin_object();
        for (const json::Member& member : server.view().members()) out.member(member);
        out.key("host")
            .string(name_of(line.role()))
            .key("host_pid")
            .integer(line.pid())
            .end_object();
      }
    }
    if (text.empty() && !desks.has_failed())
      text = "Neither the daemon nor a `serve` is running.\n";
    print_now(json_ ? out.end_array().take() + '\n' : text);
    return desks.has_failed() ? exit_failure : 0;
  }

 private:
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> ps_command() {
  return std::make_unique<Ps>();
}

}  // namespace mcpkeep::app
