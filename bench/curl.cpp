// A bare libcurl client: the modern calls that mcpkeep would send to a remote server, on handles
// and connections that are used again. It prints its figures as JSON, its own CPU time among them.
//   bench-curl URL MILLISECONDS CALLERS
#include <curl/curl.h>

#include <chrono>
#include <ctime>
#include <vector>

#include "plumbing.hpp"

namespace mcpkeep::bench {
namespace {

struct Line {
  CURL* handle = curl_easy_init();
  std::string text;
  std::string request;
  std::string reply;
};

std::size_t take(char* bytes, std::size_t, std::size_t count, void* line) {
  static_cast<Line*>(line)->reply.append(bytes, count);
  return count;
}

void send(CURLM* multi, Line& line, std::size_t number) {
  const std::string id = std::to_string(number);
  line.text = "\"call " + id + " of the benchmark\"";
  line.request = R"({"id":)" + id + R"(,"jsonrpc":"2.0","method":"tools/call","params":{)";
  line.request += R"("name":"echo","arguments":{"text":)" + line.text + R"(},"_meta":{)";
  line.request += R"("io.modelcontextprotocol/protocolVersion":"2026-07-28",)"
                  R"("io.modelcontextprotocol/clientCapabilities":{},)"
                  R"("io.modelcontextprotocol/clientInfo":{"name":"bench-curl","version":"1"}}}})";
  line.reply.clear();
  curl_easy_setopt(line.handle, CURLOPT_POSTFIELDS, line.request.c_str());
  curl_multi_add_handle(multi, line.handle);
}

void run(const char* url, std::chrono::milliseconds duration, std::size_t callers) {
  curl_slist* fields = nullptr;
  for (const char* field :
       {"Content-Type: application/json", "Accept: application/json, text/event-stream",
        "MCP-Protocol-Version: 2026-07-28", "Mcp-Method: tools/call", "Mcp-Name: echo"}) {
    fields = curl_slist_append(fields, field);
  }
  CURLM* const multi = curl_multi_init();
  std::vector<Line> lines(callers);
  std::size_t calls = 0;
  const auto end = std::chrono::steady_clock::now() + duration;
  const std::clock_t cpu_before = std::clock();
  for (Line& line : lines) {
    curl_easy_setopt(line.handle, CURLOPT_URL, url);
    curl_easy_setopt(line.handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(line.handle, CURLOPT_HTTPHEADER, fields);
    curl_easy_setopt(line.handle, CURLOPT_WRITEFUNCTION, take);
    curl_easy_setopt(line.handle, CURLOPT_WRITEDATA, &line);
    curl_easy_setopt(line.handle, CURLOPT_PRIVATE, &line);
    send(multi, line, ++calls);
  }
  for (std::size_t open = callers; open > 0;) {
    int count = 0;
    curl_multi_poll(multi, nullptr, 0, 1000, nullptr);
    curl_multi_perform(multi, &count);
    while (const CURLMsg* const done = curl_multi_info_read(multi, &count)) {
      void* pointer = nullptr;
      curl_easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, &pointer);
      Line& line = *static_cast<Line*>(pointer);
      if (done->data.result != CURLE_OK || line.reply.find(line.text) == std::string::npos)
        die("wrong reply to " + line.text + ": " + line.reply.substr(0, 1000));
      curl_multi_remove_handle(multi, line.handle);
      if (std::chrono::steady_clock::now() < end) {
        send(multi, line, ++calls);
      } else {
        --open;
      }
    }
  }
  const double cpu = static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC;
  std::printf("{\"calls\":%zu,\"cpu\":%.9f}\n", calls, cpu / static_cast<double>(calls));
  for (const Line& line : lines) curl_easy_cleanup(line.handle);
  curl_multi_cleanup(multi);
  curl_slist_free_all(fields);
}

}  // namespace
}  // namespace mcpkeep::bench

int main(int argc, char** argv) {
  using namespace mcpkeep::bench;
  if (argc != 4 || number(argv[3]) == 0) die("usage: bench-curl URL MILLISECONDS CALLERS");
  curl_global_init(CURL_GLOBAL_DEFAULT);
  run(argv[1], std::chrono::milliseconds(number(argv[2])), number(argv[3]));
  curl_global_cleanup();
}
