#include "tool_schema/arguments.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <map>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "json/scan.hpp"
#include "json/write.hpp"
#include "os/fd.hpp"
#include "tool_schema/schema.hpp"

namespace mcpkeep::app {
namespace {

using Pair = Arguments::Pair;

class Reader {
 public:
  Reader(const Limits& limits, const ReadFile& read)
      : limits_(limits), read_(read), bytes_left_(limits.max_message_bytes) {}

  Result<json::Text> object() {
    const auto text = contents("-");
    if (!text) return text.error();
    const auto value = scan_given(*text, limits_);
    if (!value) return Error{"stdin " + value.error().message};
    if (!value->is_object()) return Error{R"(stdin must hold a JSON object, as in {"key": 5})"};
    return json::Text(*value);
  }

  Result<Pair> pair(std::string_view word, std::size_t number) {
    const std::size_t equals = word.find('=');
    std::string_view key = word.substr(0, equals);
    const bool is_json = key.ends_with(':');
    if (is_json) key.remove_suffix(1);
    if (word.starts_with('{')) {
      return Error{"a whole JSON object goes on stdin, with - in place of the arguments"};
    }
    if (equals == std::string_view::npos || key.empty() || !is_utf8(key)) {
      return Error{fmt::format("argument {} must be key=text, key:=json or key=@file", number)};
    }

    Pair pair{std::string(key), std::string(word.substr(equals + 1)), is_json};
    const std::string what = "the value of " + quote(key);
    if (pair.value.starts_with('@')) {
      auto text = contents(pair.value.substr(1));
      if (!text) return Error{fmt::format("{}: {}", what, text.error().message)};
      pair.value = std::move(*text);
    } else if (pair.value.starts_with("\\@")) {
      pair.value.erase(0, 1);
    }
    if (!is_utf8(pair.value)) {
      return Error{what + " is not UTF-8 text; encode it as the tool expects, such as in base64"};
    }
    if (!is_json) return pair;
    const auto value = scan_given(pair.value, limits_);
    if (!value) return Error{fmt::format("{} {}", what, value.error().message)};
    pair.value = std::string(value->text());
    return pair;
  }

 private:
  Result<std::string> contents(const std::string& path) {
    const bool is_stdin = path == "-";
    if (is_stdin && std::exchange(stdin_read_, true)) return Error{"stdin can be read only once"};
    auto text = read_(path, bytes_left_);
    if (text) {
      bytes_left_ -= text->size();
      return std::move(*text);
    }
    if (text.error().number == EFBIG) {
      return Error{fmt::format("the arguments are over {} bytes (max_message_bytes)",
                               limits_.max_message_bytes)};
    }
    return Error{fmt::format(
        "cannot read {}: {}{}", is_stdin ? "stdin" : quote(path), errno_text(text.error().number),
        text.error().number == ENOENT ? "; for text that starts with @, write '\\@'" : "")};
  }

  const Limits& limits_;
  const ReadFile& read_;
  std::size_t bytes_left_;
  bool stdin_read_ = false;
};

class Typing {
 public:
  Typing(json::View input_schema, const Limits& limits) : schema_(input_schema), limits_(limits) {}

  // A server that ignores a mistyped `dry_run` would do the real thing.
  std::optional<Error> check_name(const std::string& key) const {
    if (schema_.find(key) != nullptr || schema_.others() == Schema::Others::welcome) return {};
    std::vector<std::string_view> known;
    known.reserve(schema_.parameters().size());
    for (const Parameter& parameter : schema_.parameters()) known.push_back(parameter.name);
    const std::string problem = "the tool has no parameter " + quote(key);
    if (const auto near = closest(key, known)) {
      return Error{fmt::format("{}; did you mean {}?", problem, quote(*near))};
    }
    if (schema_.others() == Schema::Others::refused) return Error{problem};
    return {};
  }

  // `pairs` are all those of one key.
  Result<std::string> value(const std::vector<const Pair*>& pairs) {
    const Pair& first = *pairs.front();
    const Parameter* const parameter = schema_.find(first.key);
    const Shape shape = parameter != nullptr ? schema_.shape_of(parameter->schema) : Shape();
    const bool takes_list = (shape.types & Shape::array) != 0;
    if (pairs.size() == 1) {
      if (auto whole = as_shape(first, shape)) return std::move(*whole);
      // A list with a syntax error must not be sent as one item.
      if (!takes_list || trimmed(first.value).starts_with('[')) return mismatch(first, shape, "");
    } else if (!takes_list) {
      return Error{quote(first.key) + " is given more than once, and is no array"};
    }
    const Shape item_shape = schema_.shape_of(shape.items);
    json::Writer list;
    list.begin_array();
    for (const Pair* pair : pairs) {
      const auto item = as_shape(*pair, item_shape);
      if (!item) return mismatch(*pair, item_shape, "each item of ");
      list.value(json::View::trusted(*item));
    }
    return list.end_array().take();
  }

 private:
  // Text stays text wherever the schema lets it.
  std::optional<std::string> as_shape(const Pair& pair, const Shape& shape) const {
    if (pair.is_json) return pair.value;
    unsigned types = shape.all_types();
    if (types != 0 && (shape.types & Shape::string) == 0) {
      if ((types & Shape::number) != 0) types |= Shape::integer;
      const auto value = scan_given(pair.value, limits_);
      if (value && !value->is_string() && (type_of(*value) & types) != 0) {
        return std::string(value->text());
      }
      if ((types & Shape::string) == 0) return std::nullopt;
    }
    return json::Writer().string(pair.value).take();
  }

  static Error mismatch(const Pair& pair, const Shape& shape, std::string_view part) {
    return {fmt::format("{}{} must be of type {}, written as in JSON; {}:=JSON sends any value",
                        part, quote(pair.key), type_words(shape.all_types()),
                        printable_line(pair.key))};
  }

  Schema schema_;
  const Limits& limits_;
};

}  // namespace

Result<Arguments> read_arguments(const std::vector<std::string>& words, const Limits& limits,
                                 const ReadFile& read) {
  Reader reader(limits, read);
  Arguments arguments;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "-") {
      auto object = reader.object();
      if (!object) return object.error();
      arguments.object = std::move(*object);
    } else {
      auto pair = reader.pair(words[i], i + 1);
      if (!pair) return pair.error();
      arguments.pairs.push_back(std::move(*pair));
    }
  }
  return arguments;
}

Result<json::Text> typed_arguments(const Arguments& arguments, json::View input_schema,
                                   const Limits& limits) {
  std::map<std::string_view, std::vector<const Pair*>> by_key;
  for (const Pair& pair : arguments.pairs) by_key[pair.key].push_back(&pair);

  json::Writer out;
  out.begin_object();
  for (const json::Member& member : arguments.object.view().members()) {
    if (!by_key.contains(member.key.string())) out.member(member);
  }
  Typing typing(input_schema, limits);
  for (const Pair& pair : arguments.pairs) {
    const std::vector<const Pair*>& pairs = by_key.at(pair.key);
    if (pairs.front() != &pair) continue;
    if (auto error = typing.check_name(pair.key)) return *error;
    const auto value = typing.value(pairs);
    if (!value) return value.error();
    out.key(pair.key).value(json::View::trusted(*value));
  }
  return json::Text::trusted(out.end_object().take());
}

Result<json::View> scan_given(std::string_view text, const Limits& limits) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  const auto scanned = json::scan(text, limits.max_json_depth);
  if (scanned && scanned->has_bad_utf8) return Error{"is not UTF-8 text"};
  if (scanned) return scanned->value;
  if (scanned.error().too_deep) {
    return Error{fmt::format("is nested deeper than {} (max_json_depth)", limits.max_json_depth)};
  }
  const json::Position position = json::position_of(text, scanned.error().offset);
  return Error{fmt::format("is not JSON: {} at line {}, column {}", scanned.error().problem,
                           position.line, position.column)};
}

}  // namespace mcpkeep::app
