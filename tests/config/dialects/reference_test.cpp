// The schema and the manual say what the code does.
#include <set>

#include "base/text.hpp"
#include "config/dialects/keys.hpp"
#include "config/dialects/settings.hpp"
#include "config/scratch.hpp"
#include "config/syntax/document.hpp"

namespace mcpkeep::config {
namespace {

using Names = std::set<std::string>;

Names our_keys() {
  Names names;
  for (const Key& key : keys()) {
    if (key.owner == Key::Owner::us) names.emplace(key.name);
  }
  return names;
}

Names setting_names() {
  Names names = {"incidental_env"};
  for (const Setting& setting : settings()) names.emplace(setting.name);
  return names;
}

Names keys_of(json::View object) {
  Names names;
  for (const json::Member& member : object.members()) names.insert(member.key.string());
  return names;
}

// The first cells, where they are code, of the tables under a heading.
Names rows_under(const std::string& page, std::string_view heading) {
  const std::string text = source_file(page);
  Names names;
  bool inside = false;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with('#')) inside = line == heading;
    if (inside && line.starts_with("| `")) names.emplace(split(line, '`')[1]);
  }
  return names;
}

TEST(Manual, ListsExactlyOurKeysSettingsAndDialects) {
  EXPECT_EQ(rows_under("docs/config.md", "## Server keys"), our_keys());
  EXPECT_EQ(rows_under("docs/config.md", "## Host-wide settings"), setting_names());
  const Strings dialects = dialect_names();
  EXPECT_EQ(rows_under("docs/clients.md", "## Files"), Names(dialects.begin(), dialects.end()));
}

class Schema : public testing::Test {
 protected:
  const std::string text = source_file("schema/mcpkeep.schema.json");
  const json::View root = json::scan(text, 32)->value;
};

TEST_F(Schema, ListsExactlyOurKeys) {
  EXPECT_EQ(keys_of(root["definitions"]["server"]["properties"]), our_keys());
}

TEST_F(Schema, HasEachSettingWithItsRangeAndDefault) {
  const json::View properties = root["properties"]["mcpkeep"]["properties"];
  EXPECT_EQ(keys_of(properties), setting_names());
  for (const Setting& setting : settings()) {
    const json::View property = properties[setting.name];
    EXPECT_EQ(property["minimum"].integer(), setting.least) << setting.name;
    EXPECT_EQ(property["maximum"].integer(), setting.most) << setting.name;
    EXPECT_EQ(property["default"].integer(), setting.value_in(Limits())) << setting.name;
  }
}

TEST(Settings, EachMemberOfLimitsHasOneOfItsOwn) {
  EXPECT_EQ(settings().size() * sizeof(std::int64_t), sizeof(Limits));
  Limits limits;
  std::int64_t number = 0;
  for (const Setting& setting : settings()) setting.store(limits, ++number);
  number = 0;
  for (const Setting& setting : settings()) EXPECT_EQ(setting.value_in(limits), ++number);
}

}  // namespace
}  // namespace mcpkeep::config
