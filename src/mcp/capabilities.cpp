#include "mcp/capabilities.hpp"

#include <array>

#include "json/write.hpp"

namespace mcpkeep::mcp {
namespace {

constexpr std::string_view apps_extension = "io.modelcontextprotocol/ui";
constexpr std::array<std::string_view, 8> level_names = {
    "debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"};

}  // namespace

Abilities Abilities::of(json::View capabilities) {
  const auto [sampling, elicitation, roots, extensions] =
      json::pick(capabilities, {"sampling", "elicitation", "roots", "extensions"}).values;
  const bool url = elicitation["url"].has_value();
  return {.sampling = sampling.is_object(),
          .sampling_context = sampling["context"].has_value(),
          .sampling_tools = sampling["tools"].has_value(),
          // An elicitation capability that names no mode means forms.
          .form_elicitation = elicitation["form"].has_value() || (elicitation.is_object() && !url),
          .url_elicitation = url,
          .roots = roots.is_object(),
          .apps = extensions[apps_extension].is_object()};
}

std::string Abilities::json() const {
  json::Writer out;
  const auto flag = [&](std::string_view key, bool on) {
    if (on) out.key(key).begin_object().end_object();
  };
  out.begin_object();
  if (sampling) {
    out.key("sampling").begin_object();
    flag("context", sampling_context);
    flag("tools", sampling_tools);
    out.end_object();
  }
  if (form_elicitation || url_elicitation) {
    out.key("elicitation").begin_object();
    flag("form", form_elicitation && url_elicitation);
    flag("url", url_elicitation);
    out.end_object();
  }
  if (roots) out.key("roots").begin_object().key("listChanged").boolean(true).end_object();
  if (apps) {
    out.key("extensions").begin_object().key(apps_extension).begin_object();
    out.key("mimeTypes").begin_array().string("text/html;profile=mcp-app").end_array();
    out.end_object().end_object();
  }
  return out.end_object().take();
}

bool Abilities::covers(std::string_view method) const {
  if (method == "sampling/createMessage") return sampling;
  if (method == "elicitation/create") return form_elicitation || url_elicitation;
  return method != "roots/list" || roots;
}

bool Abilities::can_answer(std::string_view method, json::View params) const {
  if (method == "elicitation/create")
    return params["mode"].equals("url") ? url_elicitation : form_elicitation;
  if (method == "sampling/createMessage" && params["tools"].has_value()) return sampling_tools;
  return covers(method);
}

Abilities Abilities::united_with(const Abilities& other) const {
  return {sampling || other.sampling,
          sampling_context || other.sampling_context,
          sampling_tools || other.sampling_tools,
          form_elicitation || other.form_elicitation,
          url_elicitation || other.url_elicitation,
          roots || other.roots,
          apps || other.apps};
}

std::string routable(json::View capabilities) {
  if (capabilities.text() == "{}") return "{}";
  json::Writer out;
  out.begin_object();
  for (const json::Member& member : capabilities.members()) {
    if (member.key.equals("tasks") || !member.value.is_object()) continue;
    if (!member.key.equals("extensions")) {
      out.member(member);
    } else if (const json::View apps = member.value[apps_extension]) {
      out.key("extensions").begin_object().key(apps_extension).value(apps).end_object();
    }
  }
  return out.end_object().take();
}

std::optional<LogLevel> log_level(json::View name) {
  for (std::size_t i = 0; name && i < level_names.size(); ++i) {
    if (name.equals(level_names[i])) return static_cast<LogLevel>(i);
  }
  return std::nullopt;
}

std::string_view name_of(LogLevel level) {
  return level_names[static_cast<std::size_t>(level)];
}

}  // namespace mcpkeep::mcp
