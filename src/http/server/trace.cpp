#include "http/server/trace.hpp"

#include "base/text.hpp"
#include "json/write.hpp"

namespace mcpkeep::http {
namespace {

// Version, trace id, parent id and flags. A later version may add fields.
bool is_traceparent(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '-');
  if (parts.size() < 4 || text.find(',') != std::string_view::npos) return false;
  const auto is_hex = [&](std::size_t part, std::size_t digits) {
    return parts[part].size() == digits &&
           parts[part].find_first_not_of("0123456789abcdef") == std::string_view::npos;
  };
  const auto is_id = [&](std::size_t part, std::size_t digits) {
    return is_hex(part, digits) && parts[part].find_first_not_of('0') != std::string_view::npos;
  };
  return is_hex(0, 2) && is_id(1, 32) && is_id(2, 16) && is_hex(3, 2) && parts[0] != "ff" &&
         (parts[0] != "00" || parts.size() == 4);
}

// A list may be spread over several fields of one name.
std::string joined_fields(const http::Request& request, std::string_view name_and_colon) {
  std::string value;
  for (const std::string_view line : split(request.fields, '\n')) {
    if (line.starts_with(name_and_colon) && line.size() > name_and_colon.size())
      value.append(value.empty() ? "" : ",").append(line.substr(name_and_colon.size()));
  }
  return value;
}

}  // namespace

std::string trace_of(const http::Request& request) {
  if (!request.field("traceparent") && !request.field("baggage")) return {};
  std::string members;
  const auto add = [&](std::string_view key, const std::string& value) {
    if (value.empty()) return;
    members.append(members.empty() ? "\"" : ",\"").append(key).append("\":");
    json::append_string(members, value);
  };
  if (const std::string parent = joined_fields(request, "traceparent:"); is_traceparent(parent)) {
    add("traceparent", parent);
    add("tracestate", joined_fields(request, "tracestate:"));
  }
  add("baggage", joined_fields(request, "baggage:"));
  return members;
}

}  // namespace mcpkeep::http
