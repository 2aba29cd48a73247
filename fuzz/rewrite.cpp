// Wraps every entry of a config, and unwraps it again. The bytes are tried as a backup too.
#include "config/dialects/rewrite.hpp"

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "client_files/backups.hpp"
#include "client_files/run_target.hpp"
#include "config/load/inventory.hpp"
#include "json/write.hpp"
#include "require.hpp"

namespace {

using namespace mcpkeep;
using namespace mcpkeep::config;
using fuzz::require;
using Words = std::vector<std::string>;

// The name has no ending, so the text tells the syntax.
Result<Inventory, LoadError> inventory_of(std::string bytes) {
  return take_inventory("/nonexistent/config", std::move(bytes), {"/", {}}, {});
}

// All but the commands and their arguments.
void append_rest(std::string& out, json::View value) {
  if (!value.is_object()) {
    json::append_compact(out, value);
    return;
  }
  out += '{';
  for (const auto& [key, inner] : value.members()) {
    const bool is_words = key.equals("command") || key.equals("path") || key.equals("args");
    if (is_words && !inner.is_object()) continue;
    append_rest(out.append(key.text()), inner);
  }
  out += '}';
}

std::string rest_of(const Inventory& inventory) {
  std::string text;
  append_rest(text, inventory.file->document.root());
  return text;
}

bool is_wrappable(const Item& item) {
  return item.spelling && !item.wrapper;
}

Inventory reread(const Rewrite& rewrite, const Inventory& before) {
  auto after = inventory_of(rewrite.applied(before.bytes));
  require(after && after->items.size() == before.items.size(), "the file has the same entries");
  require(rest_of(*after) == rest_of(before), "nothing but commands changes");
  return std::move(*after);
}

void check_round_trip(const Inventory& original) {
  const Words front = {"/opt/é 😀/mcpkeep", "stdio", "--name", "\"\\\n\x7F", "--"};
  Rewrite wrapping(original.text, original.file->document);
  for (const Item& item : original.items) {
    if (is_wrappable(item))
      wrapping.wrap(*item.spelling, front, {{item.spelling->texts().front()}});
  }
  const Inventory wrapped = reread(wrapping, original);

  Rewrite unwrapping(wrapped.text, wrapped.file->document);
  for (std::size_t at = 0; at < original.items.size(); ++at) {
    const Item& before = original.items[at];
    const Item& item = wrapped.items[at];
    if (!is_wrappable(before)) continue;
    Words expected = front;
    for (std::string& word : before.spelling->texts()) expected.push_back(std::move(word));
    require(item.wrapper && item.spelling->texts() == expected, "the command follows the wrapper");
    require(unwrapping.unwrap(*item.spelling, *item.wrapper, &*before.spelling), "it unwraps");
  }
  const Inventory restored = reread(unwrapping, wrapped);
  for (std::size_t at = 0; at < original.items.size(); ++at) {
    const auto& before = original.items[at].spelling;
    const auto& after = restored.items[at].spelling;
    require(!before || (after && after->texts() == before->texts()), "the command is as it was");
  }
}

void check_given_wrappers(const Inventory& inventory) {
  Rewrite rewrite(inventory.text, inventory.file->document);
  for (const Item& item : inventory.items) {
    if (!item.spelling) continue;
    const Words words = item.spelling->texts();
    require(app::run_target_of(words).index < words.size(), "the target is one of the words");
    const json::View seen = seen_through(item.member.value, inventory.file->document);
    require(static_cast<bool>(json::scan(seen.text(), 1024)), "what is seen through is JSON");
    if (item.wrapper) rewrite.unwrap(*item.spelling, *item.wrapper, nullptr);
  }
  reread(rewrite, inventory);
}

// The first setting goes, the others get another value, and one is added.
void check_new_settings(const Inventory& inventory) {
  Rewrite rewrite(inventory.text, inventory.file->document);
  std::vector<Words> expected;
  for (const Item& item : inventory.items) {
    if (!item.wrapper) {
      expected.emplace_back();
      continue;
    }
    std::vector<Wrapper::Setting> settings = item.wrapper->settings;
    if (!settings.empty()) settings.erase(settings.begin());
    for (Wrapper::Setting& setting : settings) setting.value = "changed";
    settings.push_back({"env_vars", R"(["A"])"});
    expected.push_back(rewrite.replace_settings(*item.spelling, *item.wrapper, settings));
  }
  const Inventory changed = reread(rewrite, inventory);
  for (std::size_t at = 0; at < expected.size(); ++at) {
    const Item& item = changed.items[at];
    require(expected[at].empty() || (item.wrapper && item.spelling->texts() == expected[at]),
            "the wrapper has the new settings");
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(fuzz::text_of(data, size));
  if (const auto backup = app::adopt::parse_backup(bytes)) {
    require(bytes.ends_with(backup->original), "a backup ends with the original");
  }
  if (const auto inventory = inventory_of(bytes)) {
    check_round_trip(*inventory);
    check_given_wrappers(*inventory);
    check_new_settings(*inventory);
  }
  return 0;
}
