#include "gateway/gateway.hpp"

#include "base/text.hpp"

namespace mcpkeep::gateway {
namespace {

// Disabled servers count, so that switching one on or off renames no other's tools.
std::vector<std::string> names_of(const std::vector<config::Server>& servers) {
  std::vector<std::string> names;
  names.reserve(servers.size());
  for (const config::Server& server : servers) names.push_back(server.name);
  return names;
}

void suggest(Failure& failure, std::string_view word, const std::vector<std::string_view>& known) {
  if (const auto near = closest(word, known)) {
    failure.hints.push_back(fmt::format("Did you mean {}?", quote(*near)));
  }
}

}  // namespace

Server::Server(config::Server config, const mcp::Names& names, std::size_t index, pool::Pool& pool)
    : config_(std::move(config)), names_(names), index_(index) {
  if (!config_.disabled && config_.problem.empty()) entry_ = &pool.entry_for(config_);
}

Failure Server::unusable() const {
  Failure failure = config_.disabled
                        ? Failure{FailureKind::unknown_tool, "is disabled in the config"}
                        : Failure{FailureKind::bad_config, "cannot be used: " + config_.problem};
  failure.stage = Stage::config;
  failure.server = name();
  return failure;
}

const std::vector<Offered>& Server::tools() {
  follow_catalog();
  return tools_;
}

const Offered* Server::find(std::string_view name, Spelling spelling) {
  follow_catalog();
  const auto& table = spelling == Spelling::own ? by_own_name_ : by_published_name_;
  const auto found = table.find(name);
  return found != table.end() ? found->second : nullptr;
}

Failure Server::unknown_tool(std::string_view name, Spelling spelling) {
  Failure failure{FailureKind::unknown_tool, "has no tool " + quote(name)};
  failure.server = config_.name;
  std::vector<std::string_view> known;
  for (const Offered& offered : tools()) {
    known.push_back(spelling == Spelling::own ? offered.tool->name : offered.name);
  }
  suggest(failure, name, known);
  if (catalog_ && catalog_->list.tools.size() > tools_.size()) {
    failure.hints.emplace_back("The config's allow_tools or deny_tools hides some of its tools.");
  }
  if (catalog_ && !catalog_->list.cut_short.empty()) {
    failure.hints.push_back(fmt::format("Its list was cut short: {}.", catalog_->list.cut_short));
  }
  return failure;
}

// The one place where policy is applied: a tool that is not here can be neither listed nor called.
void Server::follow_catalog() {
  if (entry_ == nullptr || entry_->catalog() == catalog_) return;
  by_own_name_.clear();
  by_published_name_.clear();
  tools_.clear();
  catalog_ = entry_->catalog();
  if (!catalog_) return;

  tools_.reserve(catalog_->list.tools.size());  // so that the tables can point into it
  for (const mcp::Tool& tool : catalog_->list.tools) {
    if (!config_.tools.permits(tool.name)) continue;
    const Offered& offered = tools_.emplace_back(Offered{names_.publish(index_, tool.name), &tool});
    if (by_published_name_.emplace(offered.name, &offered).second) {
      by_own_name_.emplace(tool.name, &offered);
      continue;
    }
    entry_->context().log(Level::warn, "tool {} is withheld: its name {} is another tool's",
                          quote(tool.name), quote(offered.name));
    tools_.pop_back();
  }
}

Gateway::Gateway(const Context& context, pool::Pool& pool, std::vector<config::Server> servers)
    : context_(context), names_(names_of(servers), context.limits.max_name_length) {
  for (config::Server& server : servers) {
    servers_.emplace_back(std::move(server), names_, servers_.size(), pool);
  }
}

Result<Server*, Failure> Gateway::server_named(std::string_view name) {
  std::vector<std::string_view> known;
  for (Server& server : servers_) {
    if (server.name() == name) return &server;
    if (!server.config().disabled) known.push_back(server.name());
  }
  Failure failure{FailureKind::unknown_tool, "is not in the config", Stage::config};
  failure.server = name;
  suggest(failure, name, known);
  return failure;
}

Result<Server*, Failure> Gateway::owner_of(std::string_view published_name) {
  if (const auto index = names_.owner(published_name)) return &servers_[*index];
  Failure failure{FailureKind::unknown_tool, "There is no tool " + quote(published_name)};
  failure.hints.emplace_back("A tool's name is its server's name, an underscore, and its own.");
  return failure;
}

}  // namespace mcpkeep::gateway
