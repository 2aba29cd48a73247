#include "gateway/gateway.hpp"

#include <algorithm>
#include <unordered_map>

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

Failure not_configured(std::string_view server) {
  return {FailureKind::unknown_tool, "is not in the config", Stage::config, false,
          std::string(server)};
}

Server::Server(Gateway& gateway, std::size_t index)
    : gateway_(gateway), index_(index), link_(gateway.plain_caller_.find_or_add(*this)) {}

Server::~Server() {
  if (group_ != nullptr) group_->remove(*this, pool::ReleaseMode::linger);
}

const Context& Server::context() const {
  return gateway_.context_;
}

bool Server::take(config::Server config) {
  keep_pin(config);
  config_ = std::move(config);
  catalogs_.clear();
  const bool is_usable = !config_.disabled && config_.problem.empty();
  pool::ServerGroup* const next = is_usable ? &gateway_.pool_.group_of(config_, group_) : nullptr;
  if (next == group_) {
    if (group_ != nullptr) group_->on_ref_changed();
    return false;
  }
  if (group_ != nullptr) group_->remove(*this, pool::ReleaseMode::retire);
  group_ = next;
  if (group_ != nullptr) group_->add(*this);
  return true;
}

void Server::on_superseded(const std::string& build) {
  config::Server rebuilt = config_;
  rebuilt.build = build;
  const Gateway::Move move{this, group_};
  take(std::move(rebuilt));
  gateway_.complete({move});
}

Failure Server::unusable() const {
  Failure failure =
      config_.disabled
          ? Failure{FailureKind::unknown_tool,
                    is_removed_ ? "is no longer in the config" : "is disabled in the config"}
          : Failure{FailureKind::bad_config, "cannot be used: " + config_.problem};
  failure.stage = Stage::config;
  failure.server = name();
  return failure;
}

const VisibleCatalog& Server::catalog_for(const pool::SharedCatalog& catalog) {
  static const VisibleCatalog nothing;
  if (!catalog || group_ == nullptr) return nothing;
  for (const VisibleCatalog& offer : catalogs_) {
    if (offer.catalog() == catalog) return offer;
  }
  catalogs_.remove_if([this](const VisibleCatalog& offer) {
    return std::ranges::count(group_->instances(), offer.catalog(), &pool::Instance::catalog) == 0;
  });
  const auto permits = [this](const mcp::Tool& tool) { return config_.tools.permits(tool.name); };
  return catalogs_.emplace_back(catalog, permits, withheld_by_pin(*catalog), gateway_.names_,
                                position_, gateway_.context_.log.about(name()));
}

const VisibleCatalog& Server::catalog_for(const pool::SharedCatalog& catalog,
                                          const SharedKey& key) {
  const VisibleCatalog& whole = catalog_for(catalog);
  if (!key || !key->limits_tools() || !whole.catalog()) return whole;
  auto& parts = static_cast<const WholeCatalog&>(whole).parts;
  if (const auto found = parts.find(key); found != parts.end()) return found->second;
  // The keys that have been removed since.
  std::erase_if(parts, [](const auto& part) { return part.first.use_count() == 1; });
  const auto permits = [&](const mcp::Tool& tool) {
    return whole.tool(tool.name, Spelling::own) != nullptr && key->may_call(name(), tool);
  };
  return parts
      .try_emplace(key, catalog, permits, std::set<std::string>(), gateway_.names_, position_,
                   Log())
      .first->second;
}

Failure Server::unknown_tool(const VisibleCatalog& offer, std::string_view name,
                             Spelling spelling) const {
  if (offer.withholds(name, spelling)) return withheld_tool(name);
  Failure failure{FailureKind::unknown_tool, "has no tool " + quote(name)};
  failure.server = config_.name;
  std::vector<std::string_view> known;
  for (const VisibleTool& offered : offer.tools()) {
    known.push_back(spelling == Spelling::own ? offered.item->name : offered.name);
  }
  suggest(failure, name, known);
  if (!offer.catalog()) return failure;
  const mcp::ToolList& list = offer.catalog()->list;
  const auto hides_from_key = [&](const VisibleCatalog& whole) {
    return whole.catalog() == offer.catalog() && whole.tools().size() > offer.tools().size();
  };
  if (std::ranges::any_of(catalogs_, hides_from_key)) {
    failure.hints.emplace_back("The API key is limited to some of its tools.");
  } else if (list.tools.size() > offer.tools().size() + offer.withheld().size()) {
    failure.hints.emplace_back("The config's allow_tools or deny_tools hides some of its tools.");
  }
  if (!list.cut_short.empty())
    failure.hints.push_back(fmt::format("Its list was cut short: {}.", list.cut_short));
  return failure;
}

Gateway::Gateway(const Context& context, pool::Pool& pool, std::vector<config::Server> servers)
    : context_(context), pool_(pool), names_({}, context.limits.max_name_length) {
  reconfigure(std::move(servers));
}

void Gateway::reconfigure(std::vector<config::Server> servers) {
  names_ = mcp::Names(names_of(servers), context_.limits.max_name_length);
  removed_.splice(removed_.end(), servers_);
  std::unordered_map<std::string, std::list<Server>::iterator> known;
  for (auto at = removed_.begin(); at != removed_.end(); ++at) known.emplace(at->name(), at);

  std::vector<Move> moves;
  const auto give = [&](Server& server, config::Server config) {
    pool::ServerGroup* const from = server.group_;
    if (server.take(std::move(config))) moves.push_back({&server, from});
  };
  by_position_.clear();
  for (config::Server& config : servers) {
    if (const auto found = known.find(config.name); found != known.end()) {
      servers_.splice(servers_.end(), removed_, found->second);
    } else {
      servers_.emplace_back(*this, servers_.size() + removed_.size());
    }
    Server& server = servers_.back();
    server.position_ = by_position_.size();
    server.is_removed_ = false;
    by_position_.push_back(&server);
    give(server, std::move(config));
  }
  for (Server& server : removed_) {
    server.is_removed_ = true;
    give(server, {.name = server.name(), .disabled = true});
  }
  complete(moves);
}

// The recall comes last, as those who wait may finish, and their callers go.
void Gateway::complete(const std::vector<Move>& moves) {
  std::vector<Server*> moved;
  moved.reserve(moves.size());
  for (const Move& move : moves) moved.push_back(move.server);
  for (Caller* caller = newest_caller_; caller != nullptr; caller = caller->older_)
    caller->on_reconfigured(moved);
  for (const Move& move : moves) {
    if (move.from != nullptr) move.from->recall();
  }
}

Result<Server*, Failure> Gateway::server_named(std::string_view name, const Caller& caller) {
  std::vector<std::string_view> known;
  for (Server& server : servers_) {
    if (!caller.may_use(server)) continue;
    if (server.name() == name) return &server;
    if (!server.config().disabled) known.push_back(server.name());
  }
  Failure failure = not_configured(name);
  suggest(failure, name, known);
  return failure;
}

Result<Server*, Failure> Gateway::owner_of(std::string_view published_name, const Caller& caller) {
  const auto index = names_.owner(published_name);
  if (index && caller.may_use(*by_position_[*index])) return by_position_[*index];
  Failure failure{FailureKind::unknown_tool, "There is no tool " + quote(published_name)};
  failure.hints.emplace_back("A tool's name is its server's name, an underscore, and its own.");
  return failure;
}

}  // namespace mcpkeep::gateway
