// Valid JSON as slices of its original text. `View` borrows and `Text` owns. Nothing is parsed
// into a tree, so numbers, escapes, member order and unknown fields all survive.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace mcpkeep::json {

enum class Kind { absent, null, boolean, number, string, array, object };

class Members;
class Elements;

// Every accessor is safe on every kind, so lookups chain: `reply["error"]["code"].integer()`.
class View {
 public:
  View() = default;  // absent

  // `text` must be one valid value with no space around it: scanned, or written by our own code.
  static View trusted(std::string_view text) { return View(text); }

  std::string_view text() const { return text_; }
  Kind kind() const;
  explicit operator bool() const { return !text_.empty(); }
  bool is_object() const { return text_.starts_with('{'); }
  bool is_array() const { return text_.starts_with('['); }
  bool is_string() const { return text_.starts_with('"'); }
  bool is_true() const { return text_.starts_with('t'); }
  // Present, and not null.
  bool has_value() const { return !text_.empty() && text_.front() != 'n'; }

  // A string's value, or "" for any other kind. A lone surrogate becomes U+FFFD.
  std::string string() const;
  // A string's text between the quotes, still escaped.
  std::string_view escaped() const {
    return is_string() ? std::string_view(text_.data() + 1, text_.size() - 2) : std::string_view();
  }
  // Whether this is a string whose value, after unescaping, is `value`.
  bool equals(std::string_view value) const;
  // A number's value, if it is whole (`1.0` and `1e3` are) and fits.
  std::optional<std::int64_t> integer() const;
  std::optional<double> number() const;

  // The last member of that name, as JavaScript and Python read it. It walks the whole object.
  View operator[](std::string_view key) const;
  Members members() const;
  Elements elements() const;

 private:
  explicit View(std::string_view text) : text_(text) {}

  std::string_view text_;
};

class Text {
 public:
  Text() = default;  // absent
  explicit Text(View view) : text_(view.text()) {}
  static Text trusted(std::string text) {
    Text owned;
    owned.text_ = std::move(text);
    return owned;
  }

  View view() const { return View::trusted(text_); }
  const std::string& text() const { return text_; }
  bool operator==(const Text&) const = default;

 private:
  std::string text_;
};

struct Member {
  View key;
  View value;
};

// Single-pass ranges, each its own iterator. They are empty for a view of another kind.
class Members {
 public:
  explicit Members(View object);
  Members begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  const Member& operator*() const { return member_; }
  Members& operator++();
  bool operator==(std::default_sentinel_t) const { return !member_.key; }

 private:
  std::string_view rest_;
  Member member_;
};

class Elements {
 public:
  explicit Elements(View array);
  Elements begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  View operator*() const { return element_; }
  Elements& operator++();
  bool operator==(std::default_sentinel_t) const { return !element_; }

 private:
  std::string_view rest_;
  View element_;
};

inline Members View::members() const {
  return Members(*this);
}
inline Elements View::elements() const {
  return Elements(*this);
}

struct Remarks {
  // The first of the keys that stood twice. Routing must refuse it: readers disagree.
  std::string_view duplicate;
  bool has_others = false;
};

template <std::size_t N>
struct Picked : Remarks {
  std::array<View, N> values;  // in the order of the keys
};

Remarks pick_into(View object, std::span<const std::string_view> keys, std::span<View> values);

// Looks up several members in one pass. The keys hold no backslash.
template <std::size_t N>
Picked<N> pick(View object, const std::string_view (&keys)[N]) {
  Picked<N> picked;
  if (object.is_object()) static_cast<Remarks&>(picked) = pick_into(object, keys, picked.values);
  return picked;
}

}  // namespace mcpkeep::json
