// JSON-RPC 2.0 messages: telling what one is, and writing our own.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "json/view.hpp"

namespace mcpkeep::wire {

inline constexpr int parse_error = -32700;
inline constexpr int invalid_request = -32600;
inline constexpr int method_not_found = -32601;
inline constexpr int invalid_params = -32602;
inline constexpr int internal_error = -32603;

// The first two route a message, so neither may stand twice.
inline constexpr std::string_view member_names[] = {"id",     "method", "jsonrpc",
                                                    "params", "result", "error"};

// Slices of one message.
struct Message {
  enum class Kind { none, request, notification, reply };

  Kind kind = Kind::none;
  json::View id;
  json::View method;
  json::View params;
  json::View result;  // a reply may lack both
  json::View error;   // absent if it was null
  bool has_version = false;
};

// Judges by shape: servers print JSON logs on stdout, and one must never pass for a reply.
Message classify(json::View value);

// The number of a request of ours, from the id of a reply. `7`, `7.0` and `"7"` all mean 7.
std::optional<std::int64_t> request_number(json::View id);

// These write compact JSON with `id` first, which a shell script can pick apart. `params` and
// `result` are compact JSON; `params` may be empty.
std::string request_head(std::int64_t id, std::string_view method);  // ends with `"params":`
std::string notification(std::string_view method, std::string_view params);
std::string result_reply(json::View id, std::string_view result);
std::string error_reply(json::View id, int code, std::string_view message);
// `outcome` is "result" or "error".
std::string reply(json::View id, std::string_view outcome, json::View value);
std::string error_object(int code, std::string_view message);

}  // namespace mcpkeep::wire
