#include "runtime/disk_store.hpp"

#include "base/text.hpp"
#include "os/fd.hpp"
#include "os/folders.hpp"

namespace mcpkeep::runtime {

DiskStore::DiskStore(io::Worker& worker, const Log& log, const std::string& path)
    : worker_(worker),
      log_(log),
      folder_(path.empty() ? nullptr : std::make_shared<CatalogFolder>(path)) {}

void DiskStore::load(const pool::CatalogKey& key, Loaded loaded) {
  worker_.run(
      [folder = folder_, key] {
        return folder ? pool::Stored{folder->load(key), folder->load_observed(key)}
                      : pool::Stored();
      },
      std::move(loaded));
}

void DiskStore::save(const pool::CatalogKey& key, pool::SharedCatalog catalog) {
  if (!folder_) return;
  worker_.run(
      [folder = folder_, key, catalog = std::move(catalog)] { return folder->save(key, *catalog); },
      alive_.guard([this](int error) { on_saved(error); }));
}

void DiskStore::save_observed(const pool::CatalogKey& key, pool::ObservedBehavior observed) {
  if (!folder_) return;
  worker_.run([folder = folder_, key,
               observed = std::move(observed)] { return folder->save_observed(key, observed); },
              alive_.guard([this](int error) { on_saved(error); }));
}

void DiskStore::on_saved(int error) {
  if (error == 0 || std::exchange(warned_, true)) return;
  log_(Level::warn, "cannot write the cache in {}: {}; the next run must ask the servers again",
       quote(folder_->path()), errno_text(error));
}

void DiskStore::erase(const pool::CatalogKey& key) {
  if (folder_) worker_.run([folder = folder_, key] { folder->erase(key); });
}

std::string default_cache_folder(const Environment& environment) {
  const std::string folder = cache_folder(environment);
  return folder.empty() ? folder : folder + "/catalogs";
}

}  // namespace mcpkeep::runtime
