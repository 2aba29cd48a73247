// The scanner, the views and the writer. The input is a JSON text.
#include <string>

#include "base/text.hpp"
#include "json/compare_passes.hpp"
#include "json/scan.hpp"
#include "json/write.hpp"
#include "require.hpp"

namespace mcpkeep::fuzz {
namespace {

constexpr std::size_t max_depth = 32;

std::string compact(json::View value) {
  return json::Writer().value(value).take();
}

void rebuild(json::Writer& writer, json::View value) {
  if (value.is_array()) {
    writer.begin_array();
    for (const json::View element : value.elements()) rebuild(writer, element);
    writer.end_array();
  } else if (value.is_object()) {
    for (const json::Member& member : value.members()) {
      const std::string key = member.key.string();
      require(member.key.equals(key), "a key equals its own value");
      require(value[key] && value[key].text() == json::pick(value, {key}).values[0].text(),
              "both lookups find the same member");
    }
    json::Writer members;
    members.begin_object();
    for (const json::Member& member : value.members()) {
      json::Writer inner;
      rebuild(inner, member.value);
      members.member({member.key, json::View::trusted(inner.take())});
    }
    writer.value(json::View::trusted(members.end_object().take()));
  } else {
    require(static_cast<bool>(json::scan(value.text(), 0)), "a scalar's slice is a whole value");
    if (const auto whole = value.integer()) {
      require(value.number() == static_cast<double>(*whole), "an integer is its number");
    }
    writer.value(value);
  }
}

void check_as_a_string(std::string_view bytes) {
  const std::string written = json::Writer().string(bytes).take();
  require(is_strict_json(written), "any bytes are written as a strict string");
  require(printable_line(json::View::trusted(written).string()) == printable_line(bytes),
          "a written string reads back");
}

void check_as_a_document(std::string_view text) {
  const auto scanned = json::scan(text, max_depth);
  if (!scanned) return require(scanned.error().offset <= text.size(), "an error is in the text");
  const json::View value = scanned->value;
  require(value.text() == trimmed(text), "the value is the whole text");

  const std::string tight = compact(value);
  const auto rescanned = json::scan(tight, max_depth);
  require(rescanned && !rescanned->has_space, "compact text is valid and has no space");
  require(scanned->has_space == (tight != value.text()), "space is noted");
  const std::string loose = json::indented(value);
  require(json::scan(loose, max_depth) && compact(json::View::trusted(loose)) == tight,
          "indenting adds only space");

  json::Writer writer;
  rebuild(writer, value);
  require(writer.take() == tight, "the views reach every token");

  const json::Text repaired = json::repaired(value);
  require(is_strict_json(repaired.text()), "repaired text is strict");
  require(
      (repaired.text() != value.text()) == (scanned->has_bad_utf8 || scanned->has_lone_surrogate),
      "only flawed text is changed by repair");
}

// The input's length picks how far it is moved within a block, and padding makes a short input
// reach the loops that only long text does.
void check_vector_passes(std::string_view text) {
  const std::string bytes(text.substr(0, json::Fenced::capacity / 2));
  const std::string padded = std::string(bytes.size() % 67, ' ') + bytes + std::string(130, ' ');
  for (const std::string& input : {bytes, padded}) {
    require(json::differing_pass_in_any_role(input).empty(), "vector and portable passes agree");
  }
}

}  // namespace
}  // namespace mcpkeep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text = mcpkeep::fuzz::text_of(data, size);
  mcpkeep::fuzz::check_as_a_string(text);
  mcpkeep::fuzz::check_as_a_document(text);
  mcpkeep::fuzz::check_vector_passes(text);
  return 0;
}
