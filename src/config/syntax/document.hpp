// A parsed config file as JSON, whatever its syntax, that can tell the line of any of its values.
#pragma once

#include <cstddef>
#include <list>
#include <map>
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
    std::size_t source = 0;  // likewise: the offset in the file's text
  };

  // `text` is one valid value and any space around it. `marks` ascend from offset 0.
  Document(std::string text, std::vector<Mark> marks)
      : text_(std::move(text)), marks_(std::move(marks)) {}

  // Views last until the document is moved or destroyed.
  json::View root() const;
  std::size_t line_of(json::View value) const;
  // It takes time linear in the offset, so it is for errors that end the reading.
  json::Position position_of(json::View value) const;

  bool is_toml() const { return marks_.front().column != 0; }
  // Where a key or a value of the root starts in the text that was parsed.
  std::size_t offset_of(json::View value) const;

  // Stores JSON text that replaces a value. All of it is reported as being on that value's line.
  json::View stand_in(json::View value, std::string text);

 private:
  const Mark& mark_before(std::size_t offset) const;
  bool holds(json::View value) const;

  std::string text_;
  std::vector<Mark> marks_;
  std::list<std::string> stand_ins_;
  std::map<const char*, std::size_t> stand_in_lines_;  // by where each starts
};

struct SyntaxError {
  json::Position position;
  std::string problem;  // it never quotes the text, which may hold secrets
};

// JSON, with comments and trailing commas.
Result<Document, SyntaxError> parse_jsonc(std::string_view text);

}  // namespace mcpkeep::config
