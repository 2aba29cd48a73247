// What a tool's input schema says of its parameters: enough to show them and to type a word from
// the command line. It validates nothing, which is the server's job.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "json/view.hpp"

namespace mcpkeep::app {

// The values that a schema admits, across its references and alternatives.
struct Shape {
  enum Type : unsigned {
    string = 1,
    integer = 2,
    number = 4,
    boolean = 8,
    array = 16,
    object = 32,
    null = 64,
  };

  unsigned types = 0;              // of which any value will do
  unsigned listed_types = 0;       // of the values in `enum` and `const`
  std::vector<json::View> listed;  // the first few of those values
  bool lists_more = false;
  json::View items;

  unsigned all_types() const { return types | listed_types; }
};

struct Parameter {
  std::string name;
  json::View schema;
  bool required = false;
};

// It borrows the schema's text.
class Schema {
 public:
  // What the schema says of names that are not among its parameters.
  enum class Others { unspoken, welcome, refused };

  explicit Schema(json::View root);

  const std::vector<Parameter>& parameters() const { return parameters_; }
  const Parameter* find(const std::string& name) const;
  Others others() const { return others_; }

  Shape shape_of(json::View schema) { return shape_of(schema, 0); }
  // As TypeScript would write it: `string[]`, `"a" | "b"`, `any`. Printable.
  std::string type_name(json::View schema) { return type_name(schema, 0); }

 private:
  using Index = std::unordered_map<std::string, json::View>;

  void collect(json::View schema, bool always_applies, int depth);
  Shape shape_of(json::View schema, int depth);
  std::string type_name(json::View schema, int depth);
  json::View target_of(json::View reference);

  json::View root_;
  std::vector<Parameter> parameters_;
  std::unordered_map<std::string, std::size_t> by_name_;
  std::vector<std::string> required_;
  Others others_ = Others::unspoken;
  int references_left_ = 16;  // of those that stand for the root, or a part of it
  // Both by where a value's text starts. They keep the time linear when many parameters refer to
  // the same definitions, and the second ends cycles.
  std::unordered_map<const char*, Index> indexes_;
  std::unordered_map<const char*, Shape> shapes_;
};

// The type that a value has, as one bit. A whole number is an integer.
unsigned type_of(json::View value);

// "integer or null".
std::string type_words(unsigned types);

}  // namespace mcpkeep::app
