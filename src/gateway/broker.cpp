#include "gateway/broker.hpp"

#include <utility>

#include "base/text.hpp"
#include "json/lexical.hpp"
#include "json/scan.hpp"
#include "json/write.hpp"

namespace mcpkeep::gateway {
namespace {

constexpr std::string_view definition =
    R"({"name":"mcp","description":"Reach the tools of MCP servers. Use action \"list\" to see the )"
    R"(servers, \"list\" with a server to see its tools, and \"call\" to run one of them.",)"
    R"("inputSchema":{"type":"object","properties":{)"
    R"("action":{"type":"string","enum":["list","call"]},)"
    R"("server":{"type":"string","description":"A server's name, from list"},)"
    R"("tool":{"type":"string","description":"For call: the tool's name, from list with a server"},)"
    R"("arguments":{"type":"object","description":"For call: the tool's arguments"}},)"
    R"("required":["action"]}})";

// Each run of white space becomes one space, so that a server's text cannot pass for another line.
std::string one_line(std::string_view text) {
  std::string line;
  for (const char c : trimmed(text)) {
    if (!json::is_space(c)) {
      line += c;
    } else if (!line.ends_with(' ')) {
      line += ' ';
    }
  }
  return line;
}

}  // namespace

const mcp::Tool& broker_tool() {
  static const mcp::Tool tool{"mcp", json::Text::trusted(std::string(definition))};
  return tool;
}

void BrokerCall::start(json::View arguments, ToolCall::Done done) {
  done_ = std::move(done);
  const auto picked = json::pick(arguments, {"action", "server", "tool", "arguments"});
  const auto& [action, server_name, tool, tool_arguments] = picked.values;
  if (!picked.duplicate.empty())
    return refuse(fmt::format("\"{}\" is given twice.", picked.duplicate));
  if (!action.equals("list") && !action.equals("call")) {
    return refuse(R"("action" must be "list" or "call".)");
  }
  // Models fill what they do not need with null or "".
  const bool has_server = server_name.has_value() && !server_name.equals("");
  if (action.equals("list") && !has_server) return list_servers();
  if (!has_server || !server_name.is_string()) {
    return refuse(R"("server" must be a server's name. {"action": "list"} gives the names.)");
  }
  auto server = gateway_.server_named(server_name.string());
  if (!server) {
    server.error().hints.emplace_back(R"({"action": "list"} gives the servers.)");
    return std::exchange(done_, nullptr)(std::move(server.error()));
  }
  if (action.equals("list")) return list_tools(**server);
  call(**server, tool, tool_arguments);
}

void BrokerCall::list_servers() {
  std::string text;
  for (const Server* server : enabled_servers(gateway_)) {
    text.append(text.empty() ? "- " : "\n- ").append(one_line(server->name()));
  }
  answer(text.empty() ? "No servers are configured." : text);
}

void BrokerCall::list_tools(Server& server) {
  survey_.start(
      {&server}, pool::Entry::Need::current, Survey::Patience::unlimited, [this, &server] {
        if (auto failures = survey_.failures(); !failures.empty()) {
          return std::exchange(done_, nullptr)(std::move(failures.front()));
        }
        std::string text;
        for (const Offered& offered : server.tools()) {
          const json::View tool = offered.tool->definition.view();
          std::string description = one_line(tool["description"].string());
          if (description.empty()) description = one_line(tool["title"].string());
          text.append(text.empty() ? "" : "\n").append(one_line(offered.tool->name));
          text.append(" — ").append(description.empty() ? "(no description)" : description);
        }
        answer(text.empty() ? fmt::format("Server {} has no tools.", quote(server.name())) : text);
      });
}

void BrokerCall::call(Server& server, json::View tool, json::View arguments) {
  if (tool.escaped().empty()) {
    return refuse(R"("tool" must be a tool's name. "list" with "server" gives the names.)");
  }
  // Small models often write the object as a string.
  const std::string unquoted = arguments.string();
  if (arguments.is_string()) {
    const auto scanned = json::scan(unquoted, gateway_.context().limits.max_json_depth);
    if (scanned && scanned->value.is_object()) arguments = scanned->value;
  }
  if (!arguments.has_value() || arguments.equals("")) arguments = {};
  if (arguments && !arguments.is_object()) return refuse(R"("arguments" must be a JSON object.)");
  call_.start(server, tool.string(), Spelling::own, arguments, std::exchange(done_, nullptr));
}

void BrokerCall::answer(std::string_view text) {
  std::string result = R"({"content":[{"type":"text","text":)";
  json::append_string(result, text);
  result += "}]}";
  std::exchange(done_, nullptr)(json::View::trusted(result));
}

void BrokerCall::refuse(std::string reason) {
  std::exchange(done_, nullptr)(Failure{FailureKind::invalid_request, std::move(reason)});
}

}  // namespace mcpkeep::gateway
