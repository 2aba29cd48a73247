// The guests of one entry, and who among them gets what its server says unasked. Anything that
// names no call goes only where the owner is certain: a request is otherwise refused, and a log
// message goes to our own log. Loop thread only.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "client/client.hpp"
#include "pool/binding.hpp"
#include "pool/observed_behavior.hpp"

namespace mcpkeep::pool {

class ClientRouter : Pinned {
 public:
  using Asked = client::Interests::Asked;

  ClientRouter(const Context& context, Instance& instance, const Profile& profile,
               ObservedBehavior& observed);
  ~ClientRouter();

  void add(Binding& binding);
  void remove(Binding& binding);
  // The same for one that lives on, and may still have calls here.
  void see_off(Binding& binding);
  bool empty() const { return bindings_.empty(); }
  std::vector<Binding*> all() const;
  // Whether no client is left that could miss the process.
  bool are_all_gone() const { return bindings_.empty() && !had_unseen_caller_; }

  // Whether the guest can send its calls here, and it then says that it will.
  bool suit(const Binding& binding);
  void admit(Binding& binding);
  // Whether calls that were given up would keep the server's questions from this guest, and nobody
  // who has called the process is left.
  bool leftovers_block(const Binding& binding);
  // Whether a client that has called the process, or subscribed, is still there to miss it.
  bool hold_process() const;
  // Whether one that is present has subscribed to a resource, or starts the server with itself.
  bool await_updates() const;
  // Whether the server is to run for as long as one that is present stays.
  bool keep_running() const;
  // Whether one of them is an MCP client that stays.
  bool any_known() const;
  std::size_t clients() const;
  bool any_called() const { return !callers_.empty(); }
  // The process has roots that nobody can vouch for, so it takes no new calls.
  bool spoiled() const { return spoiled_; }
  // Its request for roots came to nothing, and it has not asked again on hearing of a caller's.
  bool has_missed_roots() const { return lacks_roots_ && roots_; }

  void subscribe(Binding& binding, const std::string& uri, Asked asked);
  void unsubscribe(Binding& binding, const std::string& uri, Asked asked);
  bool has_other_subscriber(const Binding& binding, const std::string& uri) const;
  void on_log_level_changed();
  void on_roots_changed(Binding& binding);

  // From the entry.
  void on_started(client::Client& client);
  void on_ready();
  void on_stopped();
  void on_catalog();
  void on_request(const wire::Message& request);
  void on_notification(json::View method, json::View params);

 private:
  bool called_by_other(const Binding& binding);
  bool has_leftovers_for(const Binding& binding);
  bool starts_server(const Binding& binding) const;
  Binding* owner();
  bool tell_all_that_keep_it(std::string_view method, json::View params);
  bool forward(Binding& binding, json::View id, std::string_view method, json::View params);
  void reply(json::View id, const Answer& answer);
  client::Interests* interests() const;

  // In guests_roots.cpp.
  bool roots_suit(const Binding& binding);
  void take_roots_of(const Binding& binding);
  Binding* owner_of_roots();
  void ask_roots(json::View id);
  void on_hold_timer();
  void on_request_cancelled(const std::string& id);
  void answer_held_requests(const Answer& answer);

  const Context& context_;
  Instance& instance_;
  const Profile& profile_;
  ObservedBehavior& observed_;
  client::Client* client_ = nullptr;  // while its process can be spoken to
  std::map<client::OwnerId, Binding*> bindings_;
  std::map<client::OwnerId, Binding*> callers_;  // those that have called this process
  std::map<client::OwnerId, std::weak_ptr<Binding*>> departed_;
  std::map<std::string, std::set<client::OwnerId>> subscribers_;
  bool had_other_callers_ = false;  // who have left, and whose work may still speak up
  bool had_unseen_caller_ = false;  // whose leaving cannot be seen
  bool sets_log_level_ = false;
  std::optional<Answer> roots_;                // what the process is told
  std::optional<client::OwnerId> roots_from_;  // who is being asked for them, or may change them
  bool spoiled_ = false;
  std::vector<std::string> held_requests_;  // the ids of those for roots that wait for a caller
  bool lacks_roots_ = false;                // such a request has been refused or withdrawn
  Timer hold_timer_;
  std::map<std::string, std::unique_ptr<Asking>> questions_;  // by the server's id
};

}  // namespace mcpkeep::pool
