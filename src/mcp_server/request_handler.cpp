#include "mcp_server/request_handler.hpp"

#include "base/version.hpp"
#include "mcp/translate.hpp"
#include "wire/failure_json.hpp"
#include "wire/message.hpp"

namespace mcpkeep::mcp_server {

const mcp::Greeting& own_greeting() {
  static const mcp::Greeting greeting{
      mcp::Era::legacy, std::string(mcp::legacy_versions.front()),
      json::Text::trusted(
          fmt::format(R"({{"serverInfo":{{"name":"mcpkeep","version":"{}"}}}})", version()))};
  return greeting;
}

void Job::run(std::unique_ptr<Job> job, Jobs& jobs, const Incoming& request,
              std::unique_ptr<Outlet> outlet) {
  Job& started = *job;
  started.home_ = &jobs;
  started.place_ = jobs.insert(jobs.end(), std::move(job));
  started.id_ = json::Text(request.id);
  started.method_ = request.method;
  started.outlet_ = std::move(outlet);
  started.start(request);
}

std::unique_ptr<Outlet> Job::move_to(Jobs& jobs, json::View id, std::unique_ptr<Outlet> outlet) {
  jobs.splice(jobs.end(), *home_, place_);
  home_ = &jobs;
  id_ = json::Text(id);
  return std::exchange(outlet_, std::move(outlet));
}

std::string Job::reply_head() const {
  constexpr std::size_t room_for_a_small_reply = 320;
  std::string head;
  head.reserve(room_for_a_small_reply);
  head.append(R"({"jsonrpc":"2.0","id":)").append(id_.text()).append(R"(,"result":)");
  return head;
}

void Job::reply(std::string_view result, const mcp::Greeting* server) {
  std::string text = reply_head();
  mcp::append_result(text, json::View::trusted(result),
                     {server != nullptr ? *server : own_greeting(), peer_->version, method_});
  finish(std::move(text += '}'), std::nullopt);
}

void Job::refuse(const RpcError& error) {
  finish(error_reply(id(), error.object()), error.code);
}

void Job::refuse(const Failure& failure) {
  const bool is_callers_fault =
      failure.kind == FailureKind::unknown_tool || failure.kind == FailureKind::invalid_request;
  if (method_ != "tools/call" || (is_callers_fault && !peer_->endpoint.is_broker)) {
    return refuse(RpcError{is_callers_fault ? wire::invalid_params : wire::internal_error,
                           describe(failure), wire::as_object(failure)});
  }
  reply(wire::as_tool_error(failure));
}

void Job::finish(std::string reply, std::optional<std::int64_t> error_code) {
  const std::unique_ptr<Outlet> outlet = std::move(outlet_);
  // Out of the list first, as its end may end other jobs.
  std::unique_ptr<Job> self = std::move(*place_);
  home_->erase(place_);
  self.reset();
  if (outlet) outlet->finish(std::move(reply), error_code);
}

}  // namespace mcpkeep::mcp_server
