// The guests of one entry, and who among them gets what its server says unasked. Anything that
// names no call goes only where the owner is certain: a request is otherwise refused, and a log
// message goes to our own log. Loop thread only.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "client/client.hpp"
#include "pool/guest.hpp"

namespace mcpkeep::pool {

// What a launch's processes have been seen to ask for.
struct Habits {
  bool asks_questions = false;  // sampling or elicitation
  bool asks_roots = false;
};

class Guests : Pinned {
 public:
  using Asked = client::Interests::Asked;

  Guests(const Context& context, Entry& entry, const Profile& profile, Habits& habits)
      : context_(context), entry_(entry), profile_(profile), habits_(habits) {}
  ~Guests();

  void add(Guest& guest);
  void remove(Guest& guest);
  // The same for one that lives on, and may still have calls here.
  void see_off(Guest& guest);
  bool empty() const { return guests_.empty(); }

  // Whether the guest can send its calls here, and it then says that it will.
  bool suit(const Guest& guest);
  void admit(Guest& guest);
  // Whether a client that has called the process, or subscribed, is still there to miss it.
  bool hold_process() const;
  // Whether one that is present has subscribed to a resource.
  bool await_updates() const;
  // Whether one of them is an MCP client that stays.
  bool any_known() const;
  std::size_t clients() const;
  bool any_called() const { return !callers_.empty(); }
  // The process has roots that nobody can vouch for, so it takes no new calls.
  bool spoiled() const { return spoiled_; }

  void subscribe(Guest& guest, const std::string& uri, Asked asked);
  void unsubscribe(Guest& guest, const std::string& uri, Asked asked);
  bool has_other_subscriber(const Guest& guest, const std::string& uri) const;
  void on_log_level_changed();
  void on_roots_changed(Guest& guest);

  // From the entry.
  void on_started(client::Client& client);
  void on_ready();
  void on_stopped();
  void on_catalog();
  void on_request(const wire::Message& request);
  void on_notification(json::View method, json::View params);

 private:
  bool called_by_other(const Guest& guest);
  Guest* owner();
  Guest* owner_of_roots();
  void ask_roots(json::View id);
  bool forward(Guest& guest, json::View id, std::string_view method, json::View params);
  void reply(json::View id, const Answer& answer);
  client::Interests* interests() const;

  const Context& context_;
  Entry& entry_;
  const Profile& profile_;
  Habits& habits_;
  client::Client* client_ = nullptr;  // while its process can be spoken to
  std::map<client::OwnerId, Guest*> guests_;
  std::map<client::OwnerId, Guest*> callers_;  // those that have called this process
  std::map<client::OwnerId, std::weak_ptr<Guest*>> departed_;
  std::map<std::string, std::set<client::OwnerId>> subscribers_;
  bool had_other_callers_ = false;  // who have left, and whose work may still speak up
  bool sets_log_level_ = false;
  std::optional<Answer> roots_;                // what the process is told
  std::optional<client::OwnerId> roots_from_;  // who is being asked for them, or may change them
  bool spoiled_ = false;
  std::map<std::string, std::unique_ptr<Asking>> questions_;  // by the server's id
};

}  // namespace mcpkeep::pool
