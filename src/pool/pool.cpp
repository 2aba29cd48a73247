#include "pool/pool.hpp"

namespace mcpkeep::pool {

Family& Pool::family_of(const config::Server& server) {
  const Launch& launch = server.launch;
  const std::uint64_t scope = server.share == config::Share::client ? ++private_scopes_ : 0;
  const auto [place, is_new] =
      families_.try_emplace({launch.command, launch.args, launch.directory, launch.environment,
                             launch.stderr_file, server.protocol, scope},
                            context_, services_, server);
  if (!is_new) place->second.share_with(server);
  return place->second;
}

void Pool::close() {
  const Failure failure{FailureKind::shutting_down, "was stopped: mcpkeep is shutting down"};
  for (auto& [key, family] : families_) family.close(failure);
}

}  // namespace mcpkeep::pool
