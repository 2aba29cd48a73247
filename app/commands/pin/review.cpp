#include "commands/pin/review.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "json/write.hpp"

namespace mcpkeep::app {
namespace {

constexpr std::size_t lines_around_change = 3;
// Of the table that finds the common lines. Past it, all old lines are shown as replaced.
constexpr std::size_t most_compared_cells = std::size_t{1} << 22;

// Unicode's default-ignorable code points, in which text can be hidden from people but not models.
constexpr std::pair<char32_t, char32_t> invisible_ranges[] = {
    {0xAD, 0xAD},       {0x34F, 0x34F},    {0x61C, 0x61C},   {0x115F, 0x1160}, {0x17B4, 0x17B5},
    {0x180B, 0x180F},   {0x200B, 0x200F},  {0x2028, 0x202E}, {0x2060, 0x206F}, {0x3164, 0x3164},
    {0xFE00, 0xFE0F},   {0xFEFF, 0xFEFF},  {0xFFA0, 0xFFA0}, {0xFFF0, 0xFFFB}, {0x1BCA0, 0x1BCA3},
    {0x1D173, 0x1D17A}, {0xE0000, 0xE0FFF}};

std::string all_visible(std::string_view line) {
  std::string text;
  while (!line.empty()) {
    const std::size_t length = std::max<std::size_t>(utf8_length(line), 1);
    const char32_t code = code_point_of(line.substr(0, length));
    const bool is_invisible =
        length > 1 && std::ranges::any_of(invisible_ranges, [&](const auto& range) {
          return code >= range.first && code <= range.second;
        });
    text += is_invisible ? fmt::format("\\u{{{:x}}}", static_cast<std::uint32_t>(code))
                         : std::string(line.substr(0, length));
    line.remove_prefix(length);
  }
  return printable_line(text);
}

struct MarkedLine {
  char mark;
  std::string_view text;
};

// By the longest common subsequence.
std::vector<MarkedLine> marked_lines(const std::vector<std::string_view>& before,
                                     const std::vector<std::string_view>& after) {
  const std::size_t width = after.size() + 1;
  const bool compares = (before.size() + 1) * width <= most_compared_cells;
  std::vector<std::uint32_t> common(compares ? (before.size() + 1) * width : 0);
  const auto at = [&](std::size_t i, std::size_t j) {
    return compares ? common[i * width + j] : 0;
  };
  for (std::size_t i = compares ? before.size() : 0; i-- > 0;) {
    for (std::size_t j = after.size(); j-- > 0;) {
      common[i * width + j] =
          before[i] == after[j] ? at(i + 1, j + 1) + 1 : std::max(at(i + 1, j), at(i, j + 1));
    }
  }
  std::vector<MarkedLine> lines;
  for (std::size_t i = 0, j = 0; i < before.size() || j < after.size();) {
    if (i < before.size() && j < after.size() && before[i] == after[j]) {
      lines.push_back({' ', before[i++]});
      ++j;
    } else if (j == after.size() || (i < before.size() && at(i + 1, j) >= at(i, j + 1))) {
      lines.push_back({'-', before[i++]});
    } else {
      lines.push_back({'+', after[j++]});
    }
  }
  return lines;
}

std::string nearest_pinned(const config::Definitions& accepted, const std::string& tool,
                           const std::string& seen) {
  const auto distance = [&](const std::string& other) {
    return std::max(other.size(), seen.size()) - std::min(other.size(), seen.size());
  };
  std::string nearest;
  for (auto at = accepted.lower_bound({tool, ""}); at != accepted.end() && at->first == tool;
       ++at) {
    if (nearest.empty() || distance(at->second) < distance(nearest)) nearest = at->second;
  }
  return nearest;
}

}  // namespace

std::vector<ToolChange> changes_from(const config::Definitions& accepted,
                                     const config::Definitions& listed,
                                     const config::Definitions& withheld) {
  config::Definitions seen = listed;
  seen.insert(withheld.begin(), withheld.end());
  std::vector<ToolChange> changes;
  for (const auto& tool : seen) {
    if (accepted.contains(tool)) continue;
    changes.push_back({tool.first, nearest_pinned(accepted, tool.first, tool.second), tool.second,
                       listed.contains(tool)});
  }
  return changes;
}

config::Definitions with_changes(config::Definitions accepted, const config::Definitions& listed,
                                 const std::vector<ToolChange>& changes) {
  std::set<std::string_view> changed;
  for (const ToolChange& change : changes) changed.insert(change.tool);
  std::erase_if(accepted, [&](const auto& tool) {
    return changed.contains(tool.first) && !listed.contains(tool);
  });
  for (const ToolChange& change : changes) accepted.emplace(change.tool, change.seen);
  return accepted;
}

std::string id_of(const std::vector<ToolChange>& changes) {
  std::string all;
  for (const ToolChange& change : changes) all += change.seen;
  return to_hex(sha256(all)).substr(0, 32);
}

std::string difference_of(const ToolChange& change, const Style& style) {
  const bool is_new = change.pinned.empty();
  const std::string before = is_new ? "" : json::indented(json::View::trusted(change.pinned));
  const std::string after = json::indented(json::View::trusted(change.seen));
  const std::vector<MarkedLine> lines = marked_lines(
      is_new ? std::vector<std::string_view>() : split(before, '\n'), split(after, '\n'));

  std::string text =
      fmt::format("{} {}{}\n", style.painted(Style::Ink::bold, all_visible(change.tool)),
                  is_new ? "is new" : "has changed",
                  change.is_listed ? "" : ", as it was last offered to a client");
  bool is_skipping = false;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    bool is_near = false;
    for (std::size_t j = i - std::min(i, lines_around_change);
         j < std::min(lines.size(), i + lines_around_change + 1); ++j) {
      is_near = is_near || lines[j].mark != ' ';
    }
    if (!std::exchange(is_skipping, !is_near) && !is_near) text += "  …\n";
    if (!is_near) continue;
    const std::string line = fmt::format("{} {}", lines[i].mark, all_visible(lines[i].text));
    const Style::Ink ink = lines[i].mark == '+' ? Style::Ink::green : Style::Ink::red;
    text += (lines[i].mark == ' ' ? line : style.painted(ink, line)) + '\n';
  }
  return text;
}

}  // namespace mcpkeep::app
