// The keys of a server entry, ours and other clients', and whether misspelling one is an error.
#pragma once

#include <span>
#include <string_view>

namespace mcpkeep::config {

struct Key {
  enum class Owner {
    us,
    others,  // another client's: read, or known to be irrelevant
  };
  enum class Effect {
    ordinary,
    restricts,    // it limits the server, so a misspelling is an error
    unsupported,  // it limits the server in a way that we cannot enforce
  };

  std::string_view name;
  Owner owner = Owner::others;
  Effect effect = Effect::ordinary;
};

std::span<const Key> keys();
const Key* find_key(std::string_view name);

// The key of which an unknown name is probably a misspelling, or null.
const Key* key_meant_by(std::string_view name);

}  // namespace mcpkeep::config
