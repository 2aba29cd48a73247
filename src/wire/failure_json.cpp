#include "wire/failure_json.hpp"

namespace mcpkeep::wire {

void write_failure(json::Writer& out, const Failure& failure, std::string_view text) {
  out.key("error").string(text).key("kind").string(name_of(failure.kind));
  if (!failure.server.empty()) out.key("server").string(failure.server);
  out.key("stage").string(name_of(failure.stage)).key("may_have_run").boolean(failure.may_have_run);
  if (failure.retry_after) out.key("retry_after_ms").integer(failure.retry_after->count());
  if (failure.exit && failure.exit->signal != 0) {
    out.key("signal").string(signal_name(failure.exit->signal));
  } else if (failure.exit) {
    out.key("exit_code").integer(failure.exit->code);
  }
  if (!failure.rpc_error.empty())
    out.key("rpc_error").value(json::View::trusted(failure.rpc_error));
}

void write_last_failure(json::Writer& out, const Failure& failure) {
  write_failure(out.key("last_failure").begin_object(), failure, describe_cause(failure));
  out.end_object();
}

std::string as_object(const Failure& failure) {
  json::Writer out;
  write_failure(out.begin_object(), failure, describe(failure));
  return out.end_object().take();
}

std::string as_tool_error(const Failure& failure) {
  json::Writer out;
  out.begin_object().key("content").begin_array().begin_object();
  out.key("type").string("text").key("text").string(describe(failure));
  out.end_object().end_array().key("isError").boolean(true);
  out.key("_meta")
      .begin_object()
      .key("mcpkeep/failure")
      .value(json::View::trusted(as_object(failure)));
  return out.end_object().end_object().take();
}

}  // namespace mcpkeep::wire
