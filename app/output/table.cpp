#include "output/table.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mcpkeep::app {

std::string table_of(const std::vector<Column>& columns, std::vector<Row> rows) {
  Row& headings = *rows.emplace(rows.begin());
  std::vector<std::size_t> widths;
  widths.reserve(columns.size());
  for (const Column& column : columns) {
    headings.cells.emplace_back(column.heading);
    widths.push_back(column.least_width);
  }
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < columns.size(); ++i)
      widths[i] = std::max(widths[i], row.cells[i].size());
  }
  // No line ends in spaces.
  if (columns.back().align == Column::Align::left) widths.back() = 0;

  std::string text;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (i > 0) text += "  ";
      text += columns[i].align == Column::Align::left
                  ? fmt::format("{:<{}}", row.cells[i], widths[i])
                  : fmt::format("{:>{}}", row.cells[i], widths[i]);
    }
    text += '\n' + row.notes;
  }
  return text;
}

}  // namespace mcpkeep::app
