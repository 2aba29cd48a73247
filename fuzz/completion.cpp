// The splitter of half-typed lines. The first line is what has been typed, and the rest a name.
#include "commands/completion/quoting.hpp"
#include "require.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace mcpkeep;
  const std::string_view text = fuzz::text_of(data, size);
  const std::size_t end = text.find('\n');
  if (end == text.npos) return 0;
  // The letter ends an escape that was open.
  const std::string line = std::string(text.substr(0, end)) + "x";
  std::string_view name = text.substr(end + 1);
  name = name.substr(0, name.find('\n'));

  app::TypedLine expected = app::split_typed(line);
  const app::TypedLine completed =
      app::split_typed(line + app::quoted_for_bash(name, expected.open_quote));
  expected.words.back() += name;
  fuzz::require(completed.words == expected.words && completed.open_quote == expected.open_quote,
                "a completed name is read back as itself");
  return 0;
}
