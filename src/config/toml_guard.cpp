#include "config/toml_guard.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "json/lexical.hpp"

namespace mcpkeep::config {
namespace {

constexpr std::size_t max_depth = 32;
constexpr std::size_t max_key_parts = 16;
constexpr std::size_t max_listed_tables = 20'000;

bool is_ascii(char c) {
  return static_cast<unsigned char>(c) < 0x80;
}

class Guard {
 public:
  explicit Guard(std::string& text) : text_(text) {}

  std::optional<SyntaxError> run() {
    while (at_ < text_.size() && problem_.empty()) step();
    if (problem_.empty()) return std::nullopt;
    return SyntaxError{json::position_of(text_, at_), problem_};
  }

 private:
  void step() {
    const char c = text_[at_];
    if (c == '"' || c == '\'') {
      skip_string(c);
      line_is_blank_ = false;
      return;
    }
    if (c == '#') {
      for (; at_ < text_.size() && text_[at_] != '\n'; ++at_) text_[at_] = ' ';
      return;
    }
    take(c);
    if (problem_.empty()) ++at_;
  }

  void take(char c) {
    if (!is_ascii(c)) {
      problem_ = "only ASCII may stand outside quotes; put the name in straight double quotes";
    } else if (c == '.') {
      ++dots_;
      if (dots_ >= max_key_parts) problem_ = fmt::format("a key has over {} parts", max_key_parts);
    } else if (c == '[' || c == '{') {
      if (depth_ == 0 && line_is_blank_) header_start_ = at_;
      if (++depth_ > max_depth) problem_ = fmt::format("it is nested more than {} deep", max_depth);
    } else if (c == ']' || c == '}') {
      if (depth_ > 0) --depth_;
      if (depth_ == 0 && header_start_) end_header();
    } else if (c == '=') {
      count_tables(dots_);
    }
    if (c == '=' || c == ',' || c == '\n') dots_ = 0;
    line_is_blank_ = c == '\n' || (line_is_blank_ && json::is_space(c));
  }

  // The tables that a header shares with the one before it exist already, and cost nothing.
  void end_header() {
    std::string header = text_.substr(*header_start_, at_ - *header_start_);
    header_start_.reset();
    const auto fresh = std::ranges::mismatch(header, last_header_).in1;
    count_tables(std::count(fresh, header.end(), '.') +
                 (header.starts_with("[[") && fresh != header.end() ? 1 : 0));
    last_header_ = std::move(header) + ".";
  }

  void count_tables(std::size_t count) {
    listed_tables_ += count;
    if (listed_tables_ <= max_listed_tables) return;
    problem_ = fmt::format("it has over {} dots in its keys; give each table a [header] of its own",
                           max_listed_tables);
  }

  void skip_string(char quote) {
    const std::string triple(3, quote);
    const bool multiline = text_.compare(at_, 3, triple) == 0;
    at_ += multiline ? 3 : 1;
    while (at_ < text_.size() && problem_.empty()) {
      const char c = text_[at_];
      if (c == '\\' && quote == '"') {
        skip_escape();
      } else if (!multiline && (c == quote || c == '\n')) {
        if (c == quote) ++at_;
        return;
      } else if (c == quote && text_.compare(at_, 3, triple) == 0) {
        // Up to two more quotes are the string's last characters.
        const std::string_view quotes = std::string_view(text_).substr(at_, 5);
        at_ += std::min(quotes.find_first_not_of(quote), quotes.size());
        return;
      } else if (const std::size_t length = utf8_length(std::string_view(text_).substr(at_))) {
        at_ += length;
      } else {
        problem_ = "the text is not UTF-8; save the file as UTF-8";
      }
    }
  }

  void skip_escape() {
    const std::size_t next = std::min(text_.find_first_not_of(" \t\r\n", at_ + 1), text_.size());
    if (is_ascii(text_[next])) {
      at_ = next == at_ + 1 ? next + 1 : next;
    } else {
      problem_ = "a character after a backslash must be ASCII; write it as \\uXXXX";
    }
  }

  std::string& text_;
  std::size_t at_ = 0;
  std::string problem_;
  std::size_t depth_ = 0;
  std::size_t dots_ = 0;
  std::size_t listed_tables_ = 0;
  bool line_is_blank_ = true;
  std::optional<std::size_t> header_start_;
  std::string last_header_;
};

}  // namespace

std::optional<SyntaxError> guard_toml(std::string& text) {
  return Guard(text).run();
}

}  // namespace mcpkeep::config
