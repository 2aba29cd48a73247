#include "cli/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/text.hpp"

namespace mcpkeep::app {
namespace {

void narrow_to(std::size_t width, std::vector<std::size_t>& widths) {
  constexpr std::size_t gap = 2;
  const std::size_t least_first = std::min<std::size_t>(widths[0], 16);
  const auto beside_first = [&] {
    return std::accumulate(widths.begin() + 1, widths.end(), gap * (widths.size() - 1));
  };
  while (widths.size() > 1 && least_first + beside_first() > width) widths.pop_back();
  widths[0] = std::min(widths[0], width - beside_first());
}

}  // namespace

std::string note_of(std::string_view text, std::size_t columns) {
  std::string lines;
  for (std::string_view indent = "  "; !text.empty(); indent = "    ") {
    std::size_t end = text.size();
    if (const std::size_t width = columns - indent.size(); end > width) {
      end = text.rfind(' ', width);
      if (end == std::string_view::npos || end == 0) end = width;
      // A character's later bytes stay with its first.
      while ((static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80U) --end;
    }
    lines.append(indent).append(text.substr(0, end)) += '\n';
    text = trimmed(text.substr(end));
  }
  return lines;
}

std::string table_of(const std::vector<Column>& columns, std::vector<Row> rows, std::size_t width) {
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
  narrow_to(width, widths);
  for (Row& row : rows) {
    if (row.cells[0].size() > widths[0]) row.cells[0] = shortened(row.cells[0], widths[0] - 1);
  }
  // No line ends in spaces.
  if (columns[widths.size() - 1].align == Column::Align::left) widths.back() = 0;

  std::string text;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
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
