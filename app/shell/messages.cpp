#include "shell/messages.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "daemon/protocol.hpp"

namespace mcpkeep::app {
namespace {

bool holds_json(Output::Say what) {
  return what == Output::Say::json || what == Output::Say::result;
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

std::string encode_shell_request(const ShellOptions& options,
                                 const config::LoadRequest& load_request) {
  json::Writer out;
  out.begin_object().key("request").string(shell_request_line);
  daemon::write_load_request(out.key("recipe"), load_request);
  out.key("calls").boolean(options.kind == ShellOptions::Kind::call);
  if (options.server) daemon::write_bytes(out.key("server"), *options.server);
  if (options.tool) daemon::write_bytes(out.key("tool"), *options.tool);
  if (options.timeout) out.key("timeout_ms").integer(options.timeout->count());
  out.key("refresh").boolean(options.refresh).key("json").boolean(options.json);
  out.key("verbose").boolean(options.verbose);
  out.key("terminal").boolean(options.style.terminal);
  out.key("colour").boolean(options.style.colour);
  out.key("columns").integer(options.style.columns);
  write_arguments(out, options.arguments);
  return out.end_object().take();
}

ShellOptions shell_options_of(json::View request) {
  constexpr std::int64_t longest_timeout = std::int64_t{UINT32_MAX} * 1000;
  const auto [calls, server, tool, timeout, refresh, as_json, verbose, terminal, colour, columns] =
      json::pick(request, {"calls", "server", "tool", "timeout_ms", "refresh", "json", "verbose",
                           "terminal", "colour", "columns"})
          .values;
  ShellOptions options{calls.is_true() ? ShellOptions::Kind::call : ShellOptions::Kind::tools};
  if (server || calls.is_true()) options.server = daemon::bytes_of(server);
  if (tool || calls.is_true()) options.tool = daemon::bytes_of(tool);
  if (timeout.integer())
    options.timeout = Duration(std::clamp<std::int64_t>(*timeout.integer(), 1, longest_timeout));
  options.refresh = refresh.is_true();
  options.json = as_json.is_true();
  options.verbose = verbose.is_true();
  options.style = {terminal.is_true(), colour.is_true(),
                   static_cast<std::size_t>(
                       std::clamp<std::int64_t>(columns.integer().value_or(0), 20, UINT16_MAX))};
  options.arguments = arguments_of(request);
  return options;
}

std::string encode_saying(Output::Say what, std::string_view text) {
  if (holds_json(what))
    return on_one_line(fmt::format(R"({{"say":{},"value":{}}})", static_cast<int>(what), text));
  json::Writer out;
  daemon::write_bytes(out.begin_object().key("say").integer(static_cast<int>(what)).key("value"),
                      text);
  return out.end_object().take();
}

void repeat_saying(json::View saying, Output& output) {
  const auto [number, value] = json::pick(saying, {"say", "value"}).values;
  const auto what = static_cast<Output::Say>(number.integer().value_or(0));
  holds_json(what) ? output.say(what, value.text()) : output.say(what, daemon::bytes_of(value));
}

}  // namespace mcpkeep::app
