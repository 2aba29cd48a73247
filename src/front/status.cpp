#include "front/status.hpp"

#include "front/failure_json.hpp"

namespace mcpkeep::front {
namespace {

std::string_view state_of(const gateway::Server& server) {
  using State = pool::Entry::State;
  const pool::Entry* const entry = server.entry();
  if (entry == nullptr) return server.config().disabled ? "disabled" : "broken";
  switch (entry->state()) {
    case State::stopped: return entry->backoff() > Duration::zero() ? "backing_off" : "stopped";
    case State::loading: return "stopped";
    case State::starting: return "starting";
    case State::running: return "running";
    case State::stopping: return "stopping";
  }
  return {};
}

void write_catalog(json::Writer& out, gateway::Server& server, const mcp::Catalog& catalog) {
  out.key("catalog").begin_object();
  out.key("protocol_version").string(catalog.greeting.version);
  out.key("server_info").value(catalog.greeting.server_info());
  out.key("tools").integer(server.tools().size());
  out.key("notes").begin_array();
  for (const std::string& note : catalog.list.notes) out.string(note);
  if (!catalog.list.cut_short.empty())
    out.string("the list was cut short: " + catalog.list.cut_short);
  out.end_array().end_object();
}

void write_last_failure(json::Writer& out, const Failure& failure) {
  out.key("last_failure").begin_object();
  write_failure(out, failure, describe_cause(failure));
  out.end_object();
}

}  // namespace

http::Response status_of_servers(gateway::Gateway& gateway) {
  json::Writer out;
  out.begin_array();
  for (gateway::Server& server : gateway.servers()) {
    const pool::Entry* const entry = server.entry();
    out.begin_object().key("name").string(server.name()).key("state").string(state_of(server));
    out.key("starts").integer(entry != nullptr ? entry->starts() : 0);
    if (entry != nullptr && entry->pid()) out.key("pid").integer(*entry->pid());
    if (entry != nullptr && entry->catalog()) write_catalog(out, server, *entry->catalog());
    if (entry != nullptr && entry->last_failure()) {
      Failure failure = *entry->last_failure();
      failure.server = server.name();
      failure.retry_after = entry->backoff();
      write_last_failure(out, failure);
    } else if (entry == nullptr && !server.config().disabled) {
      write_last_failure(out, server.unusable());
    }
    out.end_object();
  }
  return {200, out.end_array().take()};
}

}  // namespace mcpkeep::front
