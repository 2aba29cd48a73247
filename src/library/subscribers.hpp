// Tells the program's subscribers of changes and of stderr. Loop thread only.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "gateway/gateway.hpp"
#include "gateway/log_feed.hpp"
#include "library/callbacks.hpp"
#include "library/mailbox.hpp"
#include "library/stderr_copy.hpp"

namespace mcpkeep::library {

// Shared by its Subscription, which any thread may end, and the loop.
struct Subscriber {
  std::function<void(const v1::Change&)> on_change;
  std::function<void(std::string_view, std::string_view)> on_line;
  std::string server;  // whose stderr, or empty for all
  Fd fd;               // until the loop has taken it

  // Held during each callback, which may itself end the subscription. It guards the next two.
  std::recursive_mutex mutex;
  bool has_ended = false;
  bool is_being_called = false;
};

v1::Subscription subscription_of(std::shared_ptr<Subscriber> subscriber,
                                 std::shared_ptr<Mailbox> mailbox);

class Subscribers final : gateway::Caller::Listener, Pinned {
 public:
  Subscribers(io::Loop& loop, gateway::Gateway& gateway, Callbacks& callbacks);
  ~Subscribers();

  void watch(std::shared_ptr<Subscriber> subscriber);
  void follow(std::shared_ptr<Subscriber> subscriber);
  void remove(const std::shared_ptr<Subscriber>& subscriber);

  // Something may have changed.
  void notice() {
    if (!watchers_.empty()) review_.soon();
  }
  void review();

 private:
  struct Reader {
    explicit Reader(std::shared_ptr<Subscriber> given) : subscriber(std::move(given)) {}

    std::shared_ptr<Subscriber> subscriber;
    std::unique_ptr<StderrCopy> copy;
    std::optional<gateway::LogFeed> feed;
  };

  // The parts of a server's status whose changes are reported.
  struct Seen {
    std::tuple<std::string_view, std::uint64_t, std::uint64_t> state;
    std::optional<std::size_t> tools;
  };

  bool notify(std::string_view, json::View) override { return false; }
  std::unique_ptr<mcp::OpenQuestion> ask(std::string_view, json::View, mcp::OnAnswer) override {
    return nullptr;
  }
  void on_tools_changed() override { notice(); }
  void on_reconfigured(const std::vector<gateway::Server*>&) override { notice(); }

  void pass_on(const Reader& reader, const std::string& server, const gateway::LogEntry& entry);
  void tell(const v1::Change& change);

  io::Loop& loop_;
  gateway::Gateway& gateway_;
  Callbacks& callbacks_;
  std::list<std::shared_ptr<Subscriber>> watchers_;
  std::list<Reader> readers_;
  std::map<std::string, Seen> seen_;
  Timer review_;
  gateway::LogFeed events_;  // each change of state is logged
};

}  // namespace mcpkeep::library
