#include "shell/messages.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "daemon/protocol.hpp"

namespace mcpkeep::app {
namespace {

bool holds_json(Audience::Say what) {
  return what == Audience::Say::json || what == Audience::Say::result;
}

// JSON can have an LF only between tokens.
std::string on_one_line(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return text;
}

void write_arguments(json::Writer& out, const Arguments& arguments) {
  if (arguments.object.view()) out.key("object").value(arguments.object.view());
  out.key("pairs").begin_array();
  for (const Arguments::Pair& pair : arguments.pairs) {
    daemon::write_bytes(out.begin_object().key("key"), pair.key);
    pair.is_json ? out.key("json").value(json::View::trusted(trimmed(pair.value)))
                 : out.key("text").string(pair.value);
    out.end_object();
  }
  out.end_array();
}

Arguments arguments_of(json::View request) {
  const auto [object, pairs] = json::pick(request, {"object", "pairs"}).values;
  Arguments arguments{json::Text(object.is_object() ? object : json::View())};
  for (const json::View pair : pairs.elements()) {
    const auto [key, text, value] = json::pick(pair, {"key", "text", "json"}).values;
    arguments.pairs.push_back({daemon::bytes_of(key),
                               value ? std::string(value.text()) : text.string(),
                               static_cast<bool>(value)});
  }
  return arguments;
}

}  // namespace

std::string encode_job(const Assignment& assignment, const config::Recipe& recipe) {
  json::Writer out;
  out.begin_object().key("request").string(job_request);
  daemon::write_recipe(out.key("recipe"), recipe);
  out.key("calls").boolean(assignment.kind == Assignment::Kind::call);
  if (assignment.server) daemon::write_bytes(out.key("server"), *assignment.server);
  if (assignment.tool) daemon::write_bytes(out.key("tool"), *assignment.tool);
  if (assignment.timeout) out.key("timeout_ms").integer(assignment.timeout->count());
  out.key("refresh").boolean(assignment.refresh).key("json").boolean(assignment.json);
  out.key("verbose").boolean(assignment.verbose);
  out.key("terminal").boolean(assignment.style.terminal);
  out.key("colour").boolean(assignment.style.colour);
  out.key("columns").integer(assignment.style.columns);
  write_arguments(out, assignment.arguments);
  return out.end_object().take();
}

Assignment assignment_of(json::View request) {
  constexpr std::int64_t longest_timeout = std::int64_t{UINT32_MAX} * 1000;
  const auto [calls, server, tool, timeout, refresh, as_json, verbose, terminal, colour, columns] =
      json::pick(request, {"calls", "server", "tool", "timeout_ms", "refresh", "json", "verbose",
                           "terminal", "colour", "columns"})
          .values;
  Assignment assignment{calls.is_true() ? Assignment::Kind::call : Assignment::Kind::tools};
  if (server || calls.is_true()) assignment.server = daemon::bytes_of(server);
  if (tool || calls.is_true()) assignment.tool = daemon::bytes_of(tool);
  if (timeout.integer())
    assignment.timeout = Duration(std::clamp<std::int64_t>(*timeout.integer(), 1, longest_timeout));
  assignment.refresh = refresh.is_true();
  assignment.json = as_json.is_true();
  assignment.verbose = verbose.is_true();
  assignment.style = {terminal.is_true(), colour.is_true(),
                      static_cast<std::size_t>(
                          std::clamp<std::int64_t>(columns.integer().value_or(0), 20, UINT16_MAX))};
  assignment.arguments = arguments_of(request);
  return assignment;
}

std::string encode_saying(Audience::Say what, std::string_view text) {
  if (holds_json(what))
    return on_one_line(fmt::format(R"({{"say":{},"value":{}}})", static_cast<int>(what), text));
  json::Writer out;
  daemon::write_bytes(out.begin_object().key("say").integer(static_cast<int>(what)).key("value"),
                      text);
  return out.end_object().take();
}

void repeat_saying(json::View saying, Audience& audience) {
  const auto [number, value] = json::pick(saying, {"say", "value"}).values;
  const auto what = static_cast<Audience::Say>(number.integer().value_or(0));
  holds_json(what) ? audience.say(what, value.text()) : audience.say(what, daemon::bytes_of(value));
}

}  // namespace mcpkeep::app
