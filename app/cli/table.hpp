// Text in columns under headings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mcpkeep::app {

struct Column {
  enum class Align { left, right };

  std::string_view heading;
  Align align = Align::left;
  std::size_t least_width = 0;
};

struct Row {
  std::vector<std::string> cells;  // printable, and one for each column
  std::string notes;               // whole lines to go below it
};

// Printable text as indented lines for a row's notes. It is broken to fit that many columns, at a
// space if there is one.
std::string note_of(std::string_view text, std::size_t columns);

// To fit `width`, the first column is narrowed, and then the last columns are left out.
std::string table_of(const std::vector<Column>& columns, std::vector<Row> rows,
                     std::size_t width = SIZE_MAX);

}  // namespace mcpkeep::app
