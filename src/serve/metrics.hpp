// Prometheus's text format. Labels come from the config and from closed lists, never from a caller.
#pragma once

#include <string>
#include <string_view>

#include "gateway/gateway.hpp"

namespace mcpkeep::serve {

inline constexpr std::string_view metrics_content_type = "text/plain; version=0.0.4; charset=utf-8";

// The HELP and TYPE lines.
std::string metric_head(std::string_view name, std::string_view type, std::string_view help);
// Those, and the value of a metric without labels.
std::string one_metric(std::string_view name, std::string_view type, std::string_view help,
                       std::uint64_t value);

// Of the enabled servers that the caller may use.
std::string metrics_of_servers(gateway::Gateway& gateway, const gateway::Caller& caller,
                               const gateway::MemoryByPid& memory);

}  // namespace mcpkeep::serve
