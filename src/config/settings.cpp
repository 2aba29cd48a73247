#include "config/settings.hpp"

#include <type_traits>

namespace mcpkeep::config {
namespace {

template <auto member>
void store(Limits& limits, std::int64_t value) {
  limits.*member = static_cast<std::remove_reference_t<decltype(limits.*member)>>(value);
}

constexpr std::int64_t most_bytes = std::int64_t{1} << 40;
constexpr std::int64_t most_items = 10'000'000;

constexpr Setting table[] = {
    {"max_message_bytes", 1, most_bytes, store<&Limits::max_message_bytes>},
    {"max_json_depth", 1, 10'000, store<&Limits::max_json_depth>},
    {"max_tools", 1, most_items, store<&Limits::max_tools>},
    {"max_name_length", 24, 64, store<&Limits::max_name_length>},
    {"max_connections", 1, most_items, store<&Limits::max_connections>},
    {"max_open_calls", 1, most_items, store<&Limits::max_open_calls>},
    {"max_queue_bytes", 1, most_bytes, store<&Limits::max_queue_bytes>},
    {"max_buffer_bytes", 1, most_bytes, store<&Limits::max_buffer_bytes>},
    {"max_header_bytes", 1, mebibyte, store<&Limits::max_header_bytes>},
    {"stderr_tail_bytes", 1, 16 * mebibyte, store<&Limits::stderr_tail_bytes>},
    {"http_timeout_ms", 1, max_duration_ms, store<&Limits::http_timeout_ms>},
    {"list_wait_ms", 1, max_duration_ms, store<&Limits::list_wait_ms>},
    {"list_timeout_ms", 1, max_duration_ms, store<&Limits::list_timeout_ms>},
};

}  // namespace

std::span<const Setting> settings() {
  return table;
}

}  // namespace mcpkeep::config
