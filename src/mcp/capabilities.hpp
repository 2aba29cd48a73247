// Capabilities, cut down to those that we can route.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "json/view.hpp"

namespace mcpkeep::mcp {

// What a client can do. It has few possible values, because each value may need a process of its
// own.
struct Abilities {
  bool sampling = false;
  bool sampling_context = false;
  bool sampling_tools = false;
  bool form_elicitation = false;
  bool url_elicitation = false;
  bool roots = false;
  bool apps = false;

  static Abilities of(json::View capabilities);
  static Abilities all() { return {true, true, true, true, true, true, true}; }
  std::string json() const;

  // Whether a server's question might keep a person or a model busy.
  bool can_be_asked() const { return sampling || form_elicitation || url_elicitation; }
  // False for one of the three requests of the protocol that the client has not declared.
  bool covers(std::string_view method) const;
  // The same, but also false for a mode of elicitation, or for tools in sampling, that it lacks.
  bool can_answer(std::string_view method, json::View params) const;

  Abilities united_with(const Abilities& other) const;
  bool includes(const Abilities& other) const { return united_with(other) == *this; }

  bool operator==(const Abilities&) const = default;
};

// A client's or a server's capabilities as they were written, but for tasks and unknown extensions:
// those name things that belong to one client, and a shared process would show them to all.
std::string routable(json::View capabilities);

enum class LogLevel { debug, info, notice, warning, error, critical, alert, emergency };

std::optional<LogLevel> log_level(json::View name);
std::string_view name_of(LogLevel level);

}  // namespace mcpkeep::mcp
