#include "front/failure_json.hpp"

namespace mcpkeep::front {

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

}  // namespace mcpkeep::front
