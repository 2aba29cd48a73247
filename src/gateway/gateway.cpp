#include "gateway/gateway.hpp"

#include <algorithm>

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

Server::Server(Gateway& gateway, config::Server config, std::size_t index, pool::Pool& pool)
    : gateway_(gateway),
      config_(std::move(config)),
      index_(index),
      link_(gateway.plain_caller_.link(*this)) {
  if (!config_.disabled && config_.problem.empty()) family_ = &pool.family_of(config_);
}

Failure Server::unusable() const {
  Failure failure = config_.disabled
                        ? Failure{FailureKind::unknown_tool, "is disabled in the config"}
                        : Failure{FailureKind::bad_config, "cannot be used: " + config_.problem};
  failure.stage = Stage::config;
  failure.server = name();
  return failure;
}

const Offer& Server::offer_of(const pool::SharedCatalog& catalog) {
  static const Offer nothing;
  if (!catalog) return nothing;
  for (const Offer& offer : offers_) {
    if (offer.catalog() == catalog) return offer;
  }
  offers_.remove_if([this](const Offer& offer) {
    return std::ranges::count(family_->entries(), offer.catalog(), &pool::Entry::catalog) == 0;
  });
  return offers_.emplace_back(catalog, config_.tools, gateway_.names_, index_,
                              gateway_.context_.log.about(name()));
}

Failure Server::unknown_tool(const Offer& offer, std::string_view name, Spelling spelling) const {
  Failure failure{FailureKind::unknown_tool, "has no tool " + quote(name)};
  failure.server = config_.name;
  std::vector<std::string_view> known;
  for (const Offered& offered : offer.tools()) {
    known.push_back(spelling == Spelling::own ? offered.tool->name : offered.name);
  }
  suggest(failure, name, known);
  if (!offer.catalog()) return failure;
  const mcp::ToolList& list = offer.catalog()->list;
  if (list.tools.size() > offer.tools().size()) {
    failure.hints.emplace_back("The config's allow_tools or deny_tools hides some of its tools.");
  }
  if (!list.cut_short.empty())
    failure.hints.push_back(fmt::format("Its list was cut short: {}.", list.cut_short));
  return failure;
}

Gateway::Gateway(const Context& context, pool::Pool& pool, std::vector<config::Server> servers)
    : context_(context), names_(names_of(servers), context.limits.max_name_length) {
  for (config::Server& server : servers) {
    servers_.emplace_back(*this, std::move(server), servers_.size(), pool);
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
