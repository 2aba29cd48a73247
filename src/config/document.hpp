// A parsed config file as JSON, whatever its syntax, that can tell the line of any of its values.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.hpp"
#include "json/scan.hpp"
#include "json/view.hpp"

namespace mcpkeep::config {

class Document {
 public:
  // The line of the file at an offset of the JSON. Line feeds count on from there.
  struct Mark {
    std::size_t offset;
    std::size_t line;
    std::size_t column = 0;  // given where the JSON is not the file's own text
  };

  // `text` is one valid value and any space around it. `marks` ascend from offset 0.
  Document(std::string text, std::vector<Mark> marks)
      : text_(std::move(text)), marks_(std::move(marks)) {}

  // Views last until the document is moved or destroyed.
  json::View root() const;
  std::size_t line_of(json::View value) const;
  // It takes time linear in the offset, so it is for errors that end the reading.
  json::Position position_of(json::View value) const;

 private:
  const Mark& mark_before(std::size_t offset) const;

  std::string text_;
  std::vector<Mark> marks_;
};

struct SyntaxError {
  json::Position position;
  std::string problem;  // it never quotes the text, which may hold secrets
};

// JSON, with comments and trailing commas.
Result<Document, SyntaxError> parse_jsonc(std::string_view text);

}  // namespace mcpkeep::config
