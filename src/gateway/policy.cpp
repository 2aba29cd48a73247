#include "gateway/policy.hpp"

#include <algorithm>
#include <string>

namespace mcpkeep::gateway {
namespace {

constexpr std::string_view methods_that_read[] = {"prompts/list",
                                                  "prompts/get",
                                                  "resources/list",
                                                  "resources/read",
                                                  "resources/templates/list",
                                                  "resources/subscribe",
                                                  "resources/unsubscribe",
                                                  "completion/complete"};

// Its letters and digits, in lower case.
std::string skeleton_of(std::string_view text) {
  std::string skeleton;
  for (const char c : text) {
    if (c >= 'A' && c <= 'Z') skeleton += static_cast<char>(c + 'a' - 'A');
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) skeleton += c;
  }
  return skeleton;
}

}  // namespace

bool withholds_tools(const config::Server& server, const SharedKey& key) {
  const config::ToolFilter& filter = server.tools;
  return filter.allow || !filter.deny.empty() || !filter.rules.empty() || server.pin ||
         (key && key->limits_tools());
}

// A server's own methods still pass a config's filter, but nobody knows what they would do for a
// key that is to be kept from writing.
bool may_forward(std::string_view method, const SharedKey& key) {
  if (key && key->limits_tools()) return std::ranges::count(methods_that_read, method) > 0;
  return skeleton_of(method).find("tool") == std::string::npos;
}

bool could_mean_name(std::string_view member) {
  if (member == "name") return true;
  if (member == "arguments" || member == "_meta") return false;
  return skeleton_of(member.substr(0, member.find('\0'))) == "name";
}

}  // namespace mcpkeep::gateway
