// How fast each pass over a large JSON value is, on each kind of text: this CPU's fastest version
// against the portable one, sampled in turn. Then the time that a small call's JSON takes.
//   bench-scan
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "json/passes.hpp"
#include "json/scan.hpp"
#include "json/write.hpp"

namespace {

namespace json = mcpkeep::json;

constexpr std::size_t text_bytes = 1'000'000;
constexpr int rounds = 15;

// This thread's CPU time, which other work on the machine does not add to.
double seconds_for(const std::function<void()>& work) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
  };
  const double start = now();
  work();
  return now() - start;
}

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

void require(bool holds, std::string_view what) {
  if (holds) return;
  fmt::print(stderr, "bench-scan: wrong result from {}\n", what);
  std::exit(1);
}

// In random order, or the branch predictor would learn the text.
std::string text_of(const std::vector<std::string_view>& pieces) {
  std::minstd_rand random(7427);
  std::string text;
  while (text.size() < text_bytes) text += pieces[random() % pieces.size()];
  return text;
}

// `pass` returns a length, and may append to the string.
void compare(std::string_view name, std::size_t bytes,
             const std::function<std::size_t(const json::Passes&, std::string&)>& pass) {
  struct Side {
    const json::Passes& passes;
    std::string out;
    std::size_t length = 0;
    std::vector<double> seconds;
  };
  Side fast{json::fastest_passes()};
  Side portable{json::portable_passes};
  for (int round = 0; round < rounds; ++round) {
    for (Side* const side : {&fast, &portable}) {
      side->out.clear();
      side->seconds.push_back(seconds_for([&] { side->length = pass(side->passes, side->out); }));
    }
  }
  require(fast.length == portable.length && fast.out == portable.out, name);
  const auto rate = [bytes](const Side& side) {
    return static_cast<double>(bytes) / median(side.seconds) / 1e9;
  };
  fmt::print("  {:<16}{:>9.1f}{:>9.1f}{:>8.1f}x\n", name, rate(fast), rate(portable),
             rate(fast) / rate(portable));
}

void compare_on_container(const std::string& text) {
  compare("skip container", text.size(),
          [&](auto& passes, auto&) { return passes.container_length(text); });
  compare("compact", text.size(), [&](auto& passes, auto& out) {
    passes.append_compact(out, text);
    return out.size();
  });
}

void compare_on_string(std::string_view kind, const std::vector<std::string_view>& pieces) {
  const std::string quoted = '"' + text_of(pieces) + '"';
  const json::View string = json::View::trusted(quoted);
  const std::string value = string.string();
  fmt::print("{}\n", kind);
  compare("check", quoted.size(),
          [&](auto& passes, auto&) { return passes.check_string(string.text().substr(1)).length; });
  compare("skip string", quoted.size(),
          [&](auto& passes, auto&) { return passes.string_length(quoted); });
  compare_on_container(R"({"content": [{"type": "text", "text": )" + quoted + "}]}");
  compare("escape", value.size(), [&](auto& passes, auto& out) {
    passes.append_escaped(out, value);
    return out.size();
  });
  compare("unescape", quoted.size(), [&](auto& passes, auto& out) {
    passes.append_unescaped(out, string.escaped());
    return out.size();
  });
}

void time_a_small_call() {
  constexpr int calls = 10'000;
  const std::string text =
      R"({"jsonrpc":"2.0","id":17,"method":"tools/call","params":{"name":"echo","arguments":{"text":"hello"}}})";
  std::string out;
  const auto call = [&] {
    const auto scanned = json::scan(text, 64);
    const auto [id, params] = json::pick(scanned->value, {"id", "params"}).values;
    const auto [name, arguments] = json::pick(params, {"name", "arguments"}).values;
    out.clear();
    json::append_string(out, name.string());
    json::append_compact(out, arguments);
  };
  std::vector<double> seconds(rounds);
  for (double& sample : seconds) {
    sample = seconds_for([&] {
      for (int i = 0; i < calls; ++i) call();
    });
  }
  require(out == R"("echo"{"text":"hello"})", "the small call");
  fmt::print("A call of {} bytes is scanned, taken apart and copied in {:.0f} ns\n", text.size(),
             median(seconds) / calls * 1e9);
}

}  // namespace

int main() {
  fmt::print("{:<18}{:>9}{:>9}\n", "GB/s of input", json::fastest_passes().name, "portable");
  compare_on_string("ASCII", {"the ", "server ", "answers ", "a ", "call, ", "and ", "sleeps. "});
  compare_on_string("Source code",
                    {"const std::size_t ", "length = ", "text.find(mark)", " + 1", ";\\n    ",
                     "return ", "if (at < end) ", "print(\\\"done\\\")"});
  compare_on_string("CJK", {"服务器", "応答", "します", "。", "호출", "、", "工具", " MCP "});
  compare_on_string("CJK as \\u escapes", {"\\u670d\\u52a1\\u5668", "\\u5fdc\\u7b54", "\\u3002",
                                           "\\ud638\\ucd9c", " MCP ", "\\ud83d\\ude00"});
  compare_on_string("Escape-heavy", {"\\\"name\\\": ", "\\\"a\\\",", "\\n", "\\t", "C:\\\\dir", "{",
                                     "}", "value ", "12, "});
  fmt::print("Small values\n");
  compare_on_container('[' +
                       text_of({R"({"id": 1, "name": "one"}, )", "[1.5, 2], ", R"("a\"b", )",
                                R"({"path": "/src/main.cpp", "tags": [], "ok": true}, )"}) +
                       "null]");
  time_a_small_call();
}
