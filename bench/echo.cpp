// The server behind every measurement: MCP on stdio, in the legacy era as most servers are. So that
// the relay need not translate, it also answers requests as they were posted to mcpkeep. Its
// first argument is ignored, and its second is how many tools to list, if more than its own.
#include "json/scan.hpp"
#include "plumbing.hpp"

namespace mcpkeep::bench {
namespace {

using json::View;

constexpr std::string_view greeting =
    R"({"protocolVersion":"2025-11-25","capabilities":{"tools":{},"logging":{}},)"
    R"("serverInfo":{"name":"bench-echo","version":"1"}})";

std::string tool_list(std::size_t count) {
  constexpr std::array<std::array<std::string_view, 2>, 6> tools{{
      {"echo", "Return the text"},
      {"repeat", "Return the text, repeated so many times"},
      {"checksum", "Return the Adler-32 of the text"},
      {"hang", "Never read or write again"},
      {"flood", "Return the text, then write notifications for ever"},
      {"crash", "Exit without an answer"},
  }};
  std::string list = R"({"tools":[)";
  for (std::size_t i = 0; i < std::max(count, tools.size()); ++i) {
    const std::string name =
        i < tools.size() ? std::string(tools[i][0]) : "spare" + std::to_string(i);
    const std::string_view description =
        i < tools.size() ? tools[i][1] : "Stand in a long list, as most tools do";
    list.append(R"({"name":")").append(name).append(R"(","description":")").append(description);
    list.append(R"(","inputSchema":{"type":"object","properties":)"
                R"({"text":{"type":"string"},"times":{"type":"integer"}}}},)");
  }
  list.back() = ']';
  return list + '}';
}

std::uint32_t adler32(std::string_view bytes) {
  constexpr std::uint32_t modulus = 65521;
  std::uint32_t low = 1;
  std::uint32_t high = 0;
  for (const char byte : bytes) {
    low = (low + static_cast<unsigned char>(byte)) % modulus;
    high = (high + low) % modulus;
  }
  return high << 16 | low;
}

[[noreturn]] void flood() {
  std::string lines;
  while (lines.size() < 60'000) {
    lines += R"({"jsonrpc":"2.0","method":"notifications/message",)"
             R"("params":{"level":"info","data":"one more line that nobody asked for"}})"
             "\n";
  }
  for (;;) write_all(STDOUT_FILENO, lines);
}

class Echo {
 public:
  explicit Echo(std::size_t tools) : tools_(tools) {}

  void run() {
    std::string input;
    for (std::size_t searched = 0; read_more(STDIN_FILENO, input); searched = input.size()) {
      std::size_t begin = 0;
      for (std::size_t end = 0; (end = input.find('\n', searched)) != std::string::npos;) {
        answer(std::string_view(input).substr(begin, end - begin));
        searched = begin = end + 1;
      }
      input.erase(0, begin);
      write_all(STDOUT_FILENO, out_);
      out_.clear();
      if (flooding_) flood();
    }
  }

 private:
  void answer(std::string_view line) {
    const auto scanned = json::scan(line, 64);
    if (!scanned) die("a request is not JSON: " + std::string(line.substr(0, 200)));
    const auto [id, method, params, tool] =
        json::pick(scanned->value, {"id", "method", "params", "tool"}).values;
    if (tool) {
      out_ += R"({"plain_text_response":")";
      run_tool(tool, params);
      out_ += "\"}\n";
    } else if (id) {
      out_.append(R"({"jsonrpc":"2.0","id":)").append(id.text());
      answer_request(method.escaped(), params);
      out_ += "}\n";
    }
  }

  void answer_request(std::string_view method, View params) {
    if (method == "tools/call") {
      const auto [name, arguments, meta] =
          json::pick(params, {"name", "arguments", "_meta"}).values;
      out_ += R"(,"result":{)";
      if (meta["io.modelcontextprotocol/protocolVersion"]) out_ += R"("resultType":"complete",)";
      out_ += R"("content":[{"type":"text","text":")";
      run_tool(name, arguments);
      out_ += R"("}]})";
    } else if (method == "initialize") {
      out_.append(R"(,"result":)").append(greeting);
    } else if (method == "tools/list") {
      out_.append(R"(,"result":)").append(tool_list(tools_));
    } else if (method == "ping" || method == "logging/setLevel") {
      out_ += R"(,"result":{})";
    } else {
      out_ += R"(,"error":{"code":-32601,"message":"Method not found"})";
    }
  }

  // Appends the inside of a JSON string. Through the relay a name still has its server's prefix.
  void run_tool(View name, View arguments) {
    const std::string_view tool = name.escaped().substr(name.escaped().rfind('_') + 1);
    const std::string_view text = arguments["text"].escaped();
    if (tool == "echo") {
      out_ += text;
    } else if (tool == "repeat") {
      for (auto left = arguments["times"].integer().value_or(0); left > 0; --left) out_ += text;
    } else if (tool == "checksum") {
      out_ += std::to_string(adler32(arguments["text"].string()));
    } else if (tool == "flood") {
      out_ += text;
      flooding_ = true;
    } else if (tool == "hang") {
      for (;;) ::pause();
    } else {
      die("ending at the call of " + std::string(tool));
    }
  }

  std::size_t tools_;
  std::string out_;
  bool flooding_ = false;
};

}  // namespace
}  // namespace mcpkeep::bench

int main(int argc, char** argv) {
  using namespace mcpkeep::bench;
  Echo(argc > 2 ? number(argv[2]) : 0).run();
}
