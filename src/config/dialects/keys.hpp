// The keys of a server entry: ours, other clients', and what a slip in one of them costs.
#pragma once

#include <span>
#include <string_view>

namespace mcpkeep::config {

struct Key {
  enum class Owner {
    us,
    others,  // read, or known to be of no concern
  };
  enum class Effect {
    ordinary,
    restricts,    // so it must never be ignored by mistake
    unsupported,  // it restricts too, in a way that cannot be honoured
  };

  std::string_view name;
  Owner owner = Owner::others;
  Effect effect = Effect::ordinary;
};

std::span<const Key> keys();
const Key* find_key(std::string_view name);

// The key that an unknown one is probably a slip for, or null.
const Key* key_meant_by(std::string_view name);

}  // namespace mcpkeep::config
