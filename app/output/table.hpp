// Text in columns under headings.
#pragma once

#include <cstddef>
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

std::string table_of(const std::vector<Column>& columns, std::vector<Row> rows);

}  // namespace mcpkeep::app
