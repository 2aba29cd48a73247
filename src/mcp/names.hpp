// The names under which many servers' tools stand in one list.
//
// A name is a function of the configured server names and the tool's own name, and of nothing else.
// So no server must start to settle it, its owner can be read from it, and it never moves to
// another tool when a list changes.
//
// The plain spelling is `<server>_<tool>`. A tool gets it if that is a valid name, fits, and would
// be read as this server's, the longest matching prefix winning. Any other tool gets a shortened
// spelling that ends in `_`, a tag of the server and a hash of the tool.
#pragma once

#include <cstddef>
#include <functional>

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace mcpkeep::mcp {

class Names {
 public:
  // `servers` are distinct, and are later referred to by their index. `max_length` is 24 to 64.
  Names(const std::vector<std::string>& servers, std::size_t max_length);

  std::string publish(std::size_t server, std::string_view tool) const;

  // The one server that could have published `name`.
  std::optional<std::size_t> owner(std::string_view name) const;

 private:
  struct Server {
    std::string prefix;  // ends in `_`
    std::string tag;
  };

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Index = std::unordered_map<std::string, std::size_t, Hash, std::equal_to<>>;

  std::optional<std::size_t> owner_by_tag(std::string_view name) const;
  std::optional<std::size_t> owner_by_prefix(std::string_view name) const;

  std::size_t max_length_;
  std::vector<Server> servers_;
  Index by_prefix_;
  Index by_tag_;
};

}  // namespace mcpkeep::mcp
