// Puts servers' questions to the program, and takes its answers back. Loop thread only.
#pragma once

#include <map>
#include <memory>

#include "gateway/gateway.hpp"
#include "library/callbacks.hpp"
#include "library/mailbox.hpp"

namespace mcpkeep::library {

class Questions : Pinned {
 public:
  Questions(std::function<void(v1::Question)> handler, Callbacks& callbacks,
            std::shared_ptr<Mailbox> mailbox)
      : handler_(std::move(handler)), callbacks_(callbacks), mailbox_(std::move(mailbox)) {}

  // Null if the program takes no questions. From the first use on, it also gets what the server
  // asks between calls.
  mcp::BackChannel* channel_of(gateway::Server& server);
  void answer(std::uint64_t number, const mcp::Answer& answer);

 private:
  class Open;

  class Asker final : public mcp::BackChannel {
   public:
    Asker(Questions& questions, const gateway::Server& server)
        : questions_(questions), server_(server) {}

   private:
    bool notify(std::string_view, json::View) override { return false; }
    std::unique_ptr<mcp::OpenQuestion> ask(std::string_view method, json::View params,
                                           mcp::OnAnswer answered) override;

    Questions& questions_;
    const gateway::Server& server_;
  };

  std::function<void(v1::Question)> handler_;
  Callbacks& callbacks_;
  std::shared_ptr<Mailbox> mailbox_;
  std::map<std::size_t, Asker> askers_;  // by the servers' indexes
  std::map<std::uint64_t, mcp::OnAnswer> open_;
  std::uint64_t last_number_ = 0;
};

}  // namespace mcpkeep::library
