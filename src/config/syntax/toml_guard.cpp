#include "config/syntax/toml_guard.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "config/syntax/encoding.hpp"
#include "json/lexical.hpp"

namespace mcpkeep::config {
namespace {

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
  enum class Part { key, value, bare_value };

  void step() {
    const char c = text_[at_];
    if (const std::size_t length = invisible_length(std::string_view(text_).substr(at_))) {
      std::fill_n(&text_[at_], length, ' ');
    } else if (!is_ascii(c)) {
      problem_ = "only ASCII may stand outside quotes; put the name in straight double quotes";
    } else if (c == '#') {
      for (; at_ < text_.size() && text_[at_] != '\n'; ++at_) text_[at_] = ' ';
    } else if (c != '"' && c != '\'') {
      take(c);
      if (problem_.empty()) ++at_;
    } else if (part_ == Part::bare_value) {
      // The library would read on into the string without taking it for one.
      problem_ = "a quote stands inside a value; put the whole value in quotes";
    } else {
      skip_string(c);
    }
  }

  void take(char c) {
    if (json::is_space(c) || c == ',' || c == ']' || c == '}') {
      end_word(c);
    } else if (part_ == Part::bare_value) {
      return;
    } else if (c == '[' || c == '{') {
      if (open_.empty() && part_ == Part::key) header_start_ = at_;
      if (c == '{') part_ = Part::key;
      open_ += c;
    } else if (part_ == Part::value) {
      part_ = Part::bare_value;
    } else if (c == '.' && ++dots_ >= max_key_parts) {
      problem_ = fmt::format("a key has over {} parts", max_key_parts);
    } else if (c == '=') {
      count_tables(std::exchange(dots_, 0));
      part_ = Part::value;
    }
  }

  void end_word(char c) {
    if (part_ == Part::bare_value) part_ = Part::value;
    if ((c == '\n' && open_.empty()) || (c == ',' && open_.ends_with('{'))) part_ = Part::key;
    if ((c != ']' && c != '}') || open_.empty()) return;
    open_.pop_back();
    part_ = Part::value;
    if (open_.empty() && header_start_) end_header();
  }

  // The tables that a header shares with the one before it exist already, and cost nothing.
  void end_header() {
    std::string header = text_.substr(*header_start_, at_ - *header_start_);
    header_start_.reset();
    dots_ = 0;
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
      } else {
        ++at_;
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
  Part part_ = Part::key;
  std::string open_;  // the brackets that are not closed yet
  std::size_t dots_ = 0;
  std::size_t listed_tables_ = 0;
  std::optional<std::size_t> header_start_;
  std::string last_header_;
};

}  // namespace

std::optional<SyntaxError> guard_toml(std::string& text) {
  return Guard(text).run();
}

}  // namespace mcpkeep::config
