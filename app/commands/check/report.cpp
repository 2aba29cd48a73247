#include "commands/check/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "cli/json.hpp"

namespace mcpkeep::app {
namespace {

bool failed(const Verdict& verdict) {
  return verdict.code != Code::held;
}

std::string shown(std::string_view text) {
  return text.empty() ? "?" : printable_line(shortened(text, 256));
}

void write_verdict(json::Writer& out, const Verdict& verdict) {
  out.begin_object().key("server").string(verdict.server);
  out.key("ok").boolean(!failed(verdict)).key("code").integer(static_cast<int>(verdict.code));
  if (failed(verdict)) out.key("error").string(verdict.reason);
  if (const auto& profile = verdict.profile) {
    out.key("name").string(profile->name).key("version").string(profile->version);
    out.key("protocol_version").string(profile->protocol_version);
    write_strings(out.key("tools"), profile->tools);
    out.key("tokens").integer(profile->tokens).key("start_ms").integer(profile->start_time.count());
    if (profile->memory) out.key("memory_bytes").integer(*profile->memory);
  }
  write_strings(out.key("warnings"), verdict.warnings);
  out.end_object();
}

std::string xml(std::string_view text) {
  const std::string printable = printable_lines(text);
  std::string out;
  for (const char c : printable) {
    switch (c) {
      case '&': out += "&amp;"; break;
      case '<': out += "&lt;"; break;
      case '>': out += "&gt;"; break;
      case '"': out += "&quot;"; break;
      default: out += c;
    }
    // U+FFFE and U+FFFF are valid UTF-8, but no XML. This makes them U+FFFD.
    if (out.ends_with("\xEF\xBF\xBE") || out.ends_with("\xEF\xBF\xBF")) out.back() = '\xBD';
  }
  return out;
}

std::string warnings_element(const std::vector<std::string>& warnings, std::string_view indent) {
  if (warnings.empty()) return {};
  std::string lines;
  for (const std::string& warning : warnings) lines += "WARN: " + warning + "\n";
  return fmt::format("{}<system-err>{}</system-err>\n", indent, xml(lines));
}

double seconds(Duration time) {
  return std::chrono::duration<double>(time).count();
}

std::string test_case(const Verdict& verdict) {
  std::string text =
      fmt::format("    <testcase classname=\"mcpkeep.check\" name=\"{}\" time=\"{:.3f}\">\n",
                  verdict.server.empty() ? "(run)" : xml(verdict.server), seconds(verdict.time));
  if (failed(verdict)) {
    const std::string_view reason = verdict.reason;
    text += fmt::format("      <failure type=\"exit code {}\" message=\"{}\">{}</failure>\n",
                        static_cast<int>(verdict.code), xml(reason.substr(0, reason.find('\n'))),
                        xml(reason));
  } else {
    text += fmt::format("      <system-out>{}</system-out>\n", xml(text_of(verdict, true, {})));
  }
  return text + warnings_element(verdict.warnings, "      ") + "    </testcase>\n";
}

}  // namespace

Code code_of(const std::vector<Verdict>& verdicts) {
  const auto first = std::ranges::find_if(verdicts, failed);
  return first != verdicts.end() ? first->code : Code::held;
}

std::string text_of(const Verdict& verdict, bool is_row, const Style& style) {
  if (failed(verdict)) {
    // Indent the server's output, so that it cannot be mistaken for an `OK:` or `FAIL:` line.
    std::string text = style.painted(Style::Ink::red, "FAIL:");
    std::string_view indent = " ";
    for (const std::string_view line : split(verdict.reason, '\n')) {
      text.append(std::exchange(indent, "  ")).append(line) += '\n';
    }
    return text;
  }
  const Profile& profile = *verdict.profile;
  // "1 tools" too: scripts match this line.
  std::string text = fmt::format("{} {} -> {} {}, {} tools",
                                 style.painted(Style::Ink::green, "OK:"), shown(verdict.server),
                                 shown(profile.name), shown(profile.version), profile.tools.size());
  if (is_row) {
    text += fmt::format(", ~{} tokens, started in {}", profile.tokens,
                        duration_text(profile.start_time));
    if (profile.memory) {
      text += fmt::format(", {:.1f} MiB", static_cast<double>(*profile.memory) / mebibyte);
    }
  }
  return text + "\n";
}

std::string json_report(const std::vector<Verdict>& verdicts,
                        const std::vector<std::string>& warnings) {
  const Code code = code_of(verdicts);
  json::Writer out;
  out.begin_object().key("ok").boolean(code == Code::held);
  out.key("code").integer(static_cast<int>(code));
  const auto own = std::ranges::find(verdicts, "", &Verdict::server);
  if (own != verdicts.end()) out.key("error").string(own->reason);
  write_strings(out.key("warnings"), warnings);
  out.key("servers").begin_array();
  for (const Verdict& verdict : verdicts) {
    if (!verdict.server.empty()) write_verdict(out, verdict);
  }
  return out.end_array().end_object().take();
}

std::string junit_report(const std::vector<Verdict>& verdicts,
                         const std::vector<std::string>& warnings) {
  std::string cases;
  Duration longest{};
  for (const Verdict& verdict : verdicts) {
    cases += test_case(verdict);
    longest = std::max(longest, verdict.time);
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"mcpkeep check\" tests=\"{}\" failures=\"{}\" errors=\"0\" "
      "time=\"{:.3f}\">\n{}{}  </testsuite>\n</testsuites>\n",
      verdicts.size(), std::ranges::count_if(verdicts, failed), seconds(longest), cases,
      warnings_element(warnings, "    "));
}

}  // namespace mcpkeep::app
