// One HTTP response as messages, whether it is a JSON body or a stream of events. Loop thread only.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/context.hpp"
#include "http/client/client.hpp"
#include "wire/events.hpp"

namespace mcpkeep::transport {

class Response final : http::Transfer::Receiver,
                       wire::EventFramer::Sink,
                       wire::LineFramer::Sink,
                       Pinned {
 public:
  // Any of these may cancel the response, and none may destroy it.
  class Listener {
   public:
    // Called only for a response with a success status.
    virtual void on_accepted() = 0;
    virtual void on_message(std::string_view type, std::string_view text) = 0;
    virtual void on_dropped(const wire::DroppedLine& message) = 0;
    virtual void on_end(std::optional<Failure> failure) = 0;

   protected:
    ~Listener() = default;
  };

  enum class Expecting {
    nothing,  // so a body holds no message
    reply,    // so a message that is too large is the end
    messages,
  };

  Response(http::Client& client, const Context& context, const Route& route,
           const http::Outgoing& request, Expecting expecting, wire::Bookmark& bookmark,
           Listener& listener);

  // The listener gets no further call.
  void cancel();
  // The listener gets no further call but `on_end`.
  void give_up(Failure failure);

  bool is_over() const { return is_over_; }
  bool is_written() const { return transfer_.is_written(); }
  http::Zone zone() const { return transfer_.zone(); }
  const http::Head& head() const { return head_; }  // its status is 0 until there is one
  bool is_stream() const { return events_.has_value(); }
  // The start of a body that held no message, on one line.
  const std::string& page() const { return page_; }

 private:
  void on_head(const http::Head& head) override;
  void on_body(std::string_view bytes) override;
  void on_end(std::optional<Failure> failure) override;
  void on_event(std::string_view type, std::string_view data) override;
  void on_dropped_event(const wire::DroppedLine& data) override;
  void on_line(std::string_view line) override { on_event("message", line); }
  void on_dropped_line(const wire::DroppedLine& line) override { on_dropped_event(line); }

  void take_plain(std::string_view bytes);
  void refuse_size();

  const Context& context_;
  Expecting expecting_;
  wire::Bookmark& bookmark_;
  Listener& listener_;
  http::Head head_;
  std::optional<wire::EventFramer> events_;
  std::optional<wire::LineFramer> json_;
  std::string page_;
  std::size_t body_bytes_ = 0;
  bool is_over_ = false;
  http::Transfer transfer_;
};

}  // namespace mcpkeep::transport
