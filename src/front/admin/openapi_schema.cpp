#include "front/admin/openapi_schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "base/text.hpp"
#include "base/url.hpp"
#include "json/pointer.hpp"

namespace mcpkeep::front {
namespace {

using json::View;

// Below this, anything is allowed.
constexpr int deepest_schema = 32;
// References that only lead to further ones are followed this far, to find a circle.
constexpr int longest_reference_chain = 16;

enum class Takes { schema, schemas, named_schemas, number, count, text, boolean, datum, data };

std::optional<Takes> what_keyword_takes(std::string_view keyword) {
  using enum Takes;
  static const std::map<std::string_view, Takes> keywords = {{"additionalProperties", schema},
                                                             {"contains", schema},
                                                             {"else", schema},
                                                             {"if", schema},
                                                             {"items", schema},
                                                             {"not", schema},
                                                             {"propertyNames", schema},
                                                             {"then", schema},
                                                             {"allOf", schemas},
                                                             {"anyOf", schemas},
                                                             {"oneOf", schemas},
                                                             {"prefixItems", schemas},
                                                             {"dependentSchemas", named_schemas},
                                                             {"patternProperties", named_schemas},
                                                             {"properties", named_schemas},
                                                             {"exclusiveMaximum", number},
                                                             {"exclusiveMinimum", number},
                                                             {"maximum", number},
                                                             {"minimum", number},
                                                             {"multipleOf", number},
                                                             {"maxContains", count},
                                                             {"maxItems", count},
                                                             {"maxLength", count},
                                                             {"maxProperties", count},
                                                             {"minContains", count},
                                                             {"minItems", count},
                                                             {"minLength", count},
                                                             {"minProperties", count},
                                                             {"contentEncoding", text},
                                                             {"contentMediaType", text},
                                                             {"description", text},
                                                             {"format", text},
                                                             {"pattern", text},
                                                             {"title", text},
                                                             {"deprecated", boolean},
                                                             {"uniqueItems", boolean},
                                                             {"const", datum},
                                                             {"default", datum},
                                                             {"enum", data},
                                                             {"examples", data}};
  const auto found = keywords.find(keyword);
  return found != keywords.end() ? std::optional(found->second) : std::nullopt;
}

// Resolvers take such a member for a reference or a base wherever it stands, even in an example.
bool is_inert(View datum, int depth) {
  if (depth > deepest_schema) return false;
  for (const json::Member& member : datum.members()) {
    if (member.key.string().starts_with('$') || !is_inert(member.value, depth + 1)) return false;
  }
  for (const View element : datum.elements()) {
    if (!is_inert(element, depth + 1)) return false;
  }
  return true;
}

bool has_elements(View value) {
  return value.elements() != std::default_sentinel;
}

bool suits(Takes takes, View value) {
  switch (takes) {
    case Takes::schema: return value.is_object() || value.kind() == json::Kind::boolean;
    case Takes::schemas: return has_elements(value);
    case Takes::named_schemas: return value.is_object();
    case Takes::number: return value.number().has_value();
    case Takes::count: return value.integer().value_or(-1) >= 0;
    case Takes::text: return value.is_string();
    case Takes::boolean: return value.kind() == json::Kind::boolean;
    case Takes::datum: return is_inert(value, 0);
    case Takes::data: return has_elements(value) && is_inert(value, 0);
  }
  return false;
}

// Finds what a schema's references mean. A value is known by where its text begins.
class References {
 public:
  explicit References(View root) : root_(root) {}

  // Absent unless it is an object within the schema, and more than a circle of references.
  View target_of(View reference) {
    const View target = resolve(reference);
    View last = target;
    for (int i = 0; i < longest_reference_chain && last.is_object(); ++i) {
      const View next = child(last, "$ref");
      if (!next.is_string()) return target;
      last = resolve(next);
    }
    return {};
  }

 private:
  View resolve(View reference) {
    const auto [known, is_new] = resolved_.try_emplace(reference.text().data());
    if (is_new) known->second = follow(reference.string());
    return known->second;
  }

  View follow(std::string_view reference) {
    const std::size_t mark = std::min(reference.find('#'), reference.size());
    const std::string fragment =
        percent_decoded(reference.substr(std::min(mark + 1, reference.size())));
    if (!fragment.empty() && !fragment.starts_with('/')) return labelled("#" + fragment);
    View value = mark == 0 ? root_ : labelled(std::string(reference.substr(0, mark)));
    if (fragment.empty()) return value;
    for (const std::string_view step : split(std::string_view(fragment).substr(1), '/'))
      value = child(value, json::unescaped_step(step));
    return value;
  }

  View child(View parent, const std::string& name) {
    const auto [place, is_new] = children_.try_emplace(parent.text().data());
    auto& children = place->second;
    if (is_new) {
      for (const json::Member& member : parent.members())
        children[member.key.string()] = member.value;
      for (const View element : parent.elements())
        children.emplace(std::to_string(children.size()), element);
    }
    const auto found = children.find(name);
    return found != children.end() ? found->second : View();
  }

  View labelled(const std::string& label) {
    if (!std::exchange(has_labels_, true)) find_labels(root_, 0);
    const auto found = labels_.find(label);
    return found != labels_.end() ? found->second : View();
  }

  void find_labels(View value, int depth) {
    if (depth > deepest_schema) return;
    for (const json::Member& member : value.members()) {
      if (!member.value.is_string()) {
        find_labels(member.value, depth + 1);
      } else if (member.key.equals("$id")) {
        labels_.emplace(member.value.string(), value);
      } else if (member.key.equals("$anchor")) {
        labels_.emplace("#" + member.value.string(), value);
      }
    }
    for (const View element : value.elements()) find_labels(element, depth + 1);
  }

  View root_;
  std::map<const char*, View> resolved_;
  std::map<const char*, std::map<std::string, View>> children_;
  bool has_labels_ = false;
  std::map<std::string, View> labels_;
};

class Components {
 public:
  Components(json::Writer& out, std::string_view name, View root)
      : out_(out), name_(name), references_(root) {
    component_for(root);
  }

  void write_all() {
    // Writing one may add more.
    for (std::size_t number = 0; number < targets_.size(); ++number) {
      out_.key(component_name(number));
      write(targets_[number], 0);
    }
  }

 private:
  std::string component_name(std::size_t number) const {
    return number == 0 ? std::string(name_) : fmt::format("{}.{}", name_, number);
  }

  std::string component_for(View target) {
    const auto [known, is_new] = numbers_.try_emplace(target.text().data(), targets_.size());
    if (is_new) targets_.push_back(target);
    return component_name(known->second);
  }

  void write(View schema, int depth) {
    if (schema.kind() == json::Kind::boolean) return static_cast<void>(out_.value(schema));
    out_.begin_object();
    std::set<std::string> written;
    for (const json::Member& member : (depth < deepest_schema ? schema : View()).members()) {
      std::string keyword = member.key.string();
      // Before 2020-12, this was how to spell a tuple.
      if (keyword == "items" && member.value.is_array()) keyword = "prefixItems";
      if (written.insert(keyword).second) write_keyword(schema, keyword, member.value, depth);
    }
    out_.end_object();
  }

  void write_keyword(View schema, const std::string& keyword, View value, int depth) {
    if (keyword == "$ref") return write_reference(value);
    if (keyword == "type") return write_type(value, schema["nullable"].is_true());
    if (keyword == "required") return write_required(value);
    const auto takes = what_keyword_takes(keyword);
    if (!takes || !suits(*takes, value) || (keyword == "multipleOf" && value.number() <= 0)) return;
    out_.key(keyword);
    if (takes == Takes::schema) {
      write(value, depth + 1);
    } else if (takes == Takes::schemas) {
      out_.begin_array();
      for (const View element : value.elements()) write(element, depth + 1);
      out_.end_array();
    } else if (takes == Takes::named_schemas) {
      out_.begin_object();
      std::set<std::string> names;
      for (const json::Member& member : value.members()) {
        if (!names.insert(member.key.string()).second) continue;
        out_.key(member.key.string());
        write(member.value, depth + 1);
      }
      out_.end_object();
    } else {
      out_.value(value);
    }
  }

  void write_reference(View reference) {
    const View target = reference.is_string() ? references_.target_of(reference) : View();
    if (target) out_.key("$ref").string("#/components/schemas/" + component_for(target));
  }

  // `nullable` is OpenAPI 3.0's word, which servers made from such documents keep.
  void write_type(View type, bool is_nullable) {
    constexpr std::string_view known[] = {"array",  "boolean", "integer", "null",
                                          "number", "object",  "string"};
    std::vector<std::string_view> names;
    const auto add = [&](std::string_view name) {
      const auto* const found = std::ranges::find_if(
          known, [&](std::string_view one) { return equals_ignoring_case(one, name); });
      if (found == std::end(known)) return false;
      if (std::ranges::count(names, *found) == 0) names.push_back(*found);
      return true;
    };
    if (!has_elements(type) && !add(type.string())) return;
    for (const View element : type.elements()) {
      if (!add(element.string())) return;
    }
    if (is_nullable) add("null");
    out_.key("type");
    if (names.size() > 1) out_.begin_array();
    for (const std::string_view name : names) out_.string(name);
    if (names.size() > 1) out_.end_array();
  }

  void write_required(View names) {
    if (!has_elements(names)) return;
    std::set<std::string> seen;
    out_.key("required").begin_array();
    for (const View name : names.elements()) {
      if (name.is_string() && seen.insert(name.string()).second) out_.value(name);
    }
    out_.end_array();
  }

  json::Writer& out_;
  std::string_view name_;
  References references_;
  std::vector<View> targets_;
  std::map<const char*, std::size_t> numbers_;
};

}  // namespace

void write_schema_components(json::Writer& out, std::string_view name, json::View schema) {
  Components(out, name, schema).write_all();
}

}  // namespace mcpkeep::front
