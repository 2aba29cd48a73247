#include "json/scan.hpp"

#include <algorithm>
#include <string>

#include "json/lexical.hpp"
#include "json/passes.hpp"

namespace mcpkeep::json {
namespace {

class Scanner {
 public:
  // The stack is the caller's, so that the compiler can keep all of a scanner in registers.
  Scanner(std::string_view text, std::size_t max_depth, std::string& stack)
      : text_(text), max_depth_(max_depth), closers_(stack) {}

  Result<Scanned, ScanError> run() {
    skip_space();
    const std::size_t start = at_;
    scanned_.has_space = false;
    do {
      if (!open_value() || !close_values()) return error_;
    } while (!closers_.empty());
    scanned_.value = View::trusted(text_.substr(start, at_ - start));
    const Scanned scanned = scanned_;
    skip_space();
    if (at_ < text_.size()) return ScanError{at_, "unexpected text after the value"};
    return scanned;
  }

 private:
  // NUL stands for the end, as it is valid nowhere.
  char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }

  bool take(char c) {
    if (peek() != c) return false;
    ++at_;
    return true;
  }

  bool fail(std::string_view problem) {
    error_ = {at_, at_ < text_.size() ? problem : "the text ends too early"};
    return false;
  }

  void skip_space() {
    for (; is_space(peek()); ++at_) scanned_.has_space = true;
  }

  // Enters containers until it has read a scalar or an empty container.
  bool open_value() {
    for (;;) {
      skip_space();
      const char opener = peek();
      if (opener != '{' && opener != '[') return scalar();
      if (closers_.size() == max_depth_) {
        error_ = {at_, "it is nested too deeply", true};
        return false;
      }
      const char closer = opener == '{' ? '}' : ']';
      ++at_;
      skip_space();
      if (take(closer)) return true;
      closers_ += closer;
      if (opener == '{' && !key()) return false;
    }
  }

  // Leaves containers until another value is due or the outermost one has ended.
  bool close_values() {
    while (!closers_.empty()) {
      skip_space();
      const bool in_object = closers_.back() == '}';
      if (take(',')) return !in_object || key();
      if (!take(closers_.back()))
        return fail(in_object ? "expected ',' or '}'" : "expected ',' or ']'");
      closers_.pop_back();
    }
    return true;
  }

  bool key() {
    skip_space();
    if (peek() != '"') return fail("expected a name in double quotes");
    if (!string()) return false;
    skip_space();
    return take(':') || fail("expected ':'");
  }

  bool scalar() {
    switch (peek()) {
      case '"': return string();
      case 't': return word("true");
      case 'f': return word("false");
      case 'n': return word("null");
      default: return number();
    }
  }

  bool word(std::string_view expected) {
    if (!text_.substr(at_).starts_with(expected)) return fail("expected a value");
    at_ += expected.size();
    return true;
  }

  bool digits() {
    const std::size_t start = at_;
    while (peek() >= '0' && peek() <= '9') ++at_;
    return at_ > start;
  }

  bool number() {
    const bool negative = take('-');
    if (!take('0') && !digits()) return fail(negative ? "expected a digit" : "expected a value");
    if (take('.') && !digits()) return fail("expected a digit");
    if (take('e') || take('E')) {
      if (!take('+')) take('-');
      if (!digits()) return fail("expected a digit");
    }
    return true;
  }

  bool string() {
    ++at_;
    at_ += plain_run({text_.data() + at_, std::min(text_.size() - at_, short_string_bytes)});
    return take('"') || rest_of_string();
  }

  bool rest_of_string() {
    const CheckedString checked = fastest_passes().check_string(text_.substr(at_));
    at_ += checked.length;
    scanned_.has_bad_utf8 |= checked.has_bad_utf8;
    scanned_.has_lone_surrogate |= checked.has_lone_surrogate;
    if (checked.stop == CheckedString::Stop::bad_escape)
      return fail("a backslash starts no valid escape (write \\\\ for one)");
    return take('"') ||
           fail("a string holds a line break or control character that is not escaped");
  }

  std::string_view text_;
  std::size_t max_depth_;
  std::size_t at_ = 0;
  std::string& closers_;  // one for each open container
  Scanned scanned_;
  ScanError error_{};
};

}  // namespace

[[gnu::flatten]] Result<Scanned, ScanError> scan(std::string_view text, std::size_t max_depth) {
  std::string stack;
  return Scanner(text, max_depth, stack).run();
}

Position position_of(std::string_view text, std::size_t offset) {
  Position position{1, 1};
  for (const char c : text.substr(0, offset)) {
    if (c == '\n') {
      position = {position.line + 1, 1};
    } else if ((static_cast<unsigned char>(c) & 0xC0U) != 0x80) {
      ++position.column;
    }
  }
  return position;
}

}  // namespace mcpkeep::json
