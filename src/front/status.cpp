#include "front/status.hpp"

#include "front/failure_json.hpp"

namespace mcpkeep::front {
namespace {

using pool::Entry;

// Of a server's copies, the one that has most to tell.
const Entry* foremost(const pool::Family& family) {
  const auto rank = [](const Entry& entry) {
    return std::tuple(entry.state() == Entry::State::running, entry.pid().has_value(),
                      entry.last_failure().has_value(), entry.catalog() != nullptr);
  };
  const Entry* best = nullptr;
  for (const Entry& entry : family.entries()) {
    if (best == nullptr || rank(entry) > rank(*best)) best = &entry;
  }
  return best;
}

void write_catalog(json::Writer& out, gateway::Server& server, const pool::SharedCatalog& catalog) {
  out.key("catalog").begin_object();
  out.key("protocol_version").string(catalog->greeting.version);
  out.key("server_info").value(catalog->greeting.server_info());
  out.key("tools").integer(server.offer_of(catalog).tools().size());
  out.key("notes").begin_array();
  for (const std::string& note : catalog->list.notes) out.string(note);
  if (!catalog->list.cut_short.empty())
    out.string("the list was cut short: " + catalog->list.cut_short);
  out.end_array().end_object();
}

void write_last_failure(json::Writer& out, const Failure& failure) {
  out.key("last_failure").begin_object();
  write_failure(out, failure, describe_cause(failure));
  out.end_object();
}

void write_usable(json::Writer& out, gateway::Server& server, const gateway::Caller& caller) {
  const pool::Family& family = *server.family();
  const Entry* const entry = foremost(family);
  out.key("state").string(entry != nullptr ? entry->state_name() : "stopped");
  out.key("starts").integer(family.starts());
  if (entry == nullptr) return;
  if (entry->pid()) out.key("pid").integer(*entry->pid());
  if (family.copies() > 1) out.key("copies").integer(family.copies());
  if (entry->catalog()) write_catalog(out, server, entry->catalog());
  if (!entry->last_failure()) return;
  Failure failure = caller.fit_to_see(*entry->last_failure());
  failure.server = server.name();
  failure.retry_after = entry->backoff();
  write_last_failure(out, failure);
}

}  // namespace

http::Response status_of_servers(gateway::Gateway& gateway, const gateway::Caller& caller) {
  json::Writer out;
  out.begin_array();
  for (gateway::Server& server : gateway.servers()) {
    if (!caller.may_use(server)) continue;
    out.begin_object().key("name").string(server.name());
    if (server.family() != nullptr) {
      write_usable(out, server, caller);
    } else {
      out.key("state")
          .string(server.config().disabled ? "disabled" : "broken")
          .key("starts")
          .integer(0);
      if (!server.config().disabled) write_last_failure(out, server.unusable());
    }
    out.end_object();
  }
  return {200, out.end_array().take()};
}

}  // namespace mcpkeep::front
