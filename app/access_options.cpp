#include "access_options.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "base/fd.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "option_values.hpp"

namespace mcpkeep::app {
namespace {

// Every client holds a signed id, against which guesses can be tried.
constexpr std::size_t shortest_session_secret = 32;

std::string from_directory_of(const config::Caller& caller, const std::string& path) {
  return std::filesystem::path(caller.directory) / path;
}

}  // namespace

void AccessOptions::describe(std::vector<Option>& options) {
  options.push_back({"--session-secret-file", "FILE", &secret_file_,
                     "Instances with the same secret take up each other's MCP sessions. "
                     "MCPKEEP_SESSION_SECRET gives the secret itself"});
}

Result<Access> AccessOptions::settle(const config::Caller& caller) const {
  const auto secret = session_secret(caller);
  if (!secret) return secret.error();
  Access access{*secret};
  if (secret_file_) access.files.push_back(from_directory_of(caller, *secret_file_));
  return access;
}

Result<std::string> AccessOptions::session_secret(const config::Caller& caller) const {
  std::optional<std::string> text = variable(caller, "MCPKEEP_SESSION_SECRET");
  std::string source = "MCPKEEP_SESSION_SECRET";
  if (secret_file_) {
    source = "--session-secret-file " + quote(*secret_file_);
    auto content = read_file(*secret_file_, 64 * kibibyte);
    if (!content)
      return Error{fmt::format("cannot read {}: {}", source, errno_text(content.error().number))};
    text = std::move(*content);
  }
  if (!text) return std::string();
  if (trimmed(*text).size() >= shortest_session_secret) return std::string(trimmed(*text));
  return Error{fmt::format("{} must hold at least {} bytes. `openssl rand -hex 32` makes a secret.",
                           source, shortest_session_secret)};
}

}  // namespace mcpkeep::app
