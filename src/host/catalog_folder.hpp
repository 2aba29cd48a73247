// The catalog cache on disk: one file for each launch. It blocks, and is for one thread.
//
// A file's name is a keyed hash of the launch, whose arguments and environment hold secrets. Its
// modification time is when the server last gave that list.
#pragma once

#include <optional>
#include <string>

#include "config/config.hpp"
#include "pool/catalog_store.hpp"

namespace mcpkeep::host {

class CatalogFolder {
 public:
  // Nothing is created until there is something to save.
  explicit CatalogFolder(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }

  std::optional<pool::StoredCatalog> load(const config::Server& server);
  // Returns 0 or an errno value.
  int save(const config::Server& server, const mcp::Catalog& catalog);
  void erase(const config::Server& server);

 private:
  bool read_key();
  int make_key();
  std::string file_of(const config::Server& server) const;
  void prune() const;

  std::string path_;
  std::string key_;
  bool pruned_ = false;
};

}  // namespace mcpkeep::host
