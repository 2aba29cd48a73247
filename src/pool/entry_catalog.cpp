// How an entry learns, keeps and forgets its catalog.
#include "config/identity.hpp"
#include "pool/entry.hpp"
#include "pool/pool.hpp"

namespace mcpkeep::pool {
namespace {

constexpr std::chrono::hours stale_after{24};
// A server takes in its roots in the background and does not say when it is done. Run directly it
// has until its client's first call; here that call may be what started it.
constexpr Duration time_to_take_in_roots{250};

}  // namespace

CatalogKey Entry::key() const {
  const config::Server& server = family_.server_;
  return {config::encode(identity_of(server, config::Sameness::catalog)) + server.build,
          profile_.abilities.json() + (profile_.prefers_legacy ? " legacy" : "") + profile_.account,
          server.remote};
}

const mcp::Greeting* Entry::greeting() const {
  if (catalog_) return &catalog_->greeting;
  return state_ == State::starting && client_->is_greeted() ? &client_->greeting() : nullptr;
}

bool Entry::stale() const {
  return catalog_ && context().clock.now() - learned_ > stale_after;
}

void Entry::on_loaded(std::optional<StoredCatalog> stored) {
  state_ = State::stopped;
  if (stored) {
    learned_ = context().clock.now() - stored->age;
    adopt(std::move(stored->catalog));
    wants_refresh_ =
        stale() && !(waiting_for(Need::catalog).empty() && waiting_for(Need::all_lists).empty());
  }
  meet_demands();
  advance();
}

void Entry::on_listed(std::optional<mcp::Catalog> catalog) {
  const Time now = context().clock.now();
  const bool first = state_ == State::starting;
  if (first) {
    state_ = State::running;
    const bool has_roots = family_.habits_.asks_roots && profile_.abilities.roots;
    running_since_ = last_demand_ = now + (has_roots ? time_to_take_in_roots : Duration::zero());
    wants_refresh_ = false;
    idle_.soon();
    family_.pool_.room_.reconsider();
  }
  if (catalog) {
    const mcp::ToolList& list = catalog->list;
    if (first || !catalog_ || list.notes != catalog_->list.notes ||
        list.cut_short != catalog_->list.cut_short) {
      report(list);
    }
    // The other lists stand until they too have been asked for again.
    catalog->others_asked = true;
    for (const mcp::ListKind kind : mcp::other_list_kinds) {
      if (!catalog->greeting.declares(kind)) continue;
      catalog->others_asked = catalog_ && catalog_->others_asked;
      if (catalog_) catalog->others[kind] = catalog_->others[kind];
    }
    learned_ = now;
    adopt(std::move(*catalog));
    family_.pool_.services_.store.save(key(), catalog_);
  } else if (!catalog_) {
    fail_demands({FailureKind::bad_reply, "did not list its tools again", Stage::list});
  }
  meet_demands();
  // After the calls that were waiting, so that a slow list delays none of them.
  const bool has_others = catalog_ && catalog_->others != mcp::OtherLists();
  if (lists_others_ || (has_others && guests_.any_known())) list_others();
}

void Entry::on_other_lists(mcp::OtherLists&& lists) {
  others_are_suspect_ = false;
  if (!catalog_) return;
  mcp::Catalog catalog = *catalog_;
  catalog.others_asked = true;
  for (const mcp::ListKind kind : mcp::other_list_kinds) {
    if (lists[kind]) catalog.others[kind] = std::move(lists[kind]);
  }
  if (!catalog_->others_asked || catalog.others != catalog_->others) {
    adopt(std::move(catalog));
    family_.pool_.services_.store.save(key(), catalog_);
  }
  meet_demands();
}

// A process that was started only for calls is not asked: such a list can take long or kill it.
void Entry::list_others() {
  lists_others_ = true;
  if (state_ == State::running && !others_are_fatal_) client_->list_others();
}

void Entry::give_up_on_others() {
  others_are_fatal_ = true;
  on_other_lists({});
}

void Entry::report(const mcp::ToolList& list) const {
  for (const std::string& note : list.notes) context().log(Level::warn, "{}", note);
  if (!list.cut_short.empty()) {
    context().log(Level::warn, "may have more tools than were listed: {}", list.cut_short);
  }
}

void Entry::adopt(mcp::Catalog catalog) {
  const SharedCatalog before = catalog_;
  const bool same_tools = before && mcp::same_tools(before->list.tools, catalog.list.tools);
  // The old order stays, as a model's prompt cache depends on it.
  if (same_tools) catalog.list.tools = before->list.tools;
  era_ = catalog.greeting.era;
  catalog_ = std::make_shared<const mcp::Catalog>(std::move(catalog));
  family_.on_catalog(*this);
  guests_.on_catalog();

  // The other lists arrive a moment after the tools, which is no change.
  const bool unchanged =
      same_tools && (!before->others_asked || before->others == catalog_->others);
  if (!unchanged && family_.pool_.services_.observer) {
    family_.pool_.services_.observer(*this, before ? CatalogEvent::changed : CatalogEvent::learned);
  }
}

bool Entry::doubt_tools() {
  if (state_ != State::running || learned_ == context().clock.now()) return false;
  client_->refresh();
  return true;
}

void Entry::forget() {
  store_asked_ = true;
  family_.pool_.services_.store.erase(key());
  if (std::exchange(catalog_, nullptr) && family_.pool_.services_.observer) {
    family_.pool_.services_.observer(*this, CatalogEvent::forgotten);
  }
  if (state_ == State::running) client_->refresh_all();
}

}  // namespace mcpkeep::pool
