// An editor's `mcpkeep stdio`, served from a view of its own.
#include "daemon/server/control_server.hpp"
#include "daemon/server/handlers.hpp"
#include "front/mcp/stdio.hpp"
#include "os/io/pipes.hpp"

namespace mcpkeep::daemon {
namespace {

class Editor final : public Errand {
 public:
  Editor(Visit& visit, Attachment attachment)
      : visit_(visit),
        desk_(visit.desk()),
        attachment_(std::move(attachment)),
        ending_(desk_.host().context().clock, [this] { end_when_flushed(); }) {
    desk_.host().worker().run(
        [recipe = attachment_.recipe] { return config::read(recipe); },
        alive_.guard([this](Result<config::Reading> reading) { on_read(std::move(reading)); }));
  }

  ~Editor() override {
    stdio_.reset();
    if (view_) desk_.views.remove(&*view_);
  }

  void on_shutdown() override {
    if (!stdio_) return visit_.end();
    stdio_->send_aside({leaving_mark}, mcp_server::Stream::Weight::vital);
    stdio_->wind_down();
  }

  bool is_flushed() const override { return !stdio_ || stdio_->is_flushed(); }

 private:
  void on_read(Result<config::Reading> reading) {
    if (desk_.is_closed()) return;
    if (!reading) return visit_.refuse(reading.error().message);
    if (attachment_.recipe.wrapped) attachment_.server = reading->config.servers.front().name;
    const std::string project = attachment_.recipe.caller.directory;
    view_.emplace(desk_.host(), std::move(*reading), std::move(attachment_.recipe),
                  Log(attachment_.log_level, [this](const LogRecord& record) { tell(record); }));
    const auto endpoint =
        mcp_server::endpoint_for(view_->gateway(), attachment_.server, attachment_.is_broker);
    if (!endpoint) return visit_.refuse(endpoint.error().message);

    auto requests = io::open_pipe();
    auto replies = io::open_pipe();
    if (!requests || !replies) {
      desk_.host().context().log(
          Level::warn, "turned a client away: there are no descriptors for its pipes (ulimit -n)");
      return visit_.end();
    }
    if (!visit_.hand_over(
            fmt::format(R"("max_message_bytes":{})", view_->limits().max_message_bytes),
            {requests->writing.get(), replies->reading.get()})) {
      return visit_.end();
    }
    stdio_.emplace(desk_.host().loop(), view_->gateway(), *endpoint, std::move(requests->reading),
                   std::move(replies->writing), [this] { ending_.soon(); });
    stdio_->set_process(attachment_.client_pid, project);
    stdio_->number_questions_from(attachment_.questions);
    for (const LogRecord& record : std::exchange(early_, {})) tell(record);
    desk_.views.push_back(&*view_);
    view_->on_applied = [this] { desk_.on_change(); };
    desk_.on_change();
  }

  void tell(const LogRecord& record) {
    if (!stdio_) return early_.push_back(record);
    // The pool's records are in the daemon's log already, but not those on the config.
    if (record.server.empty() && record.level == Level::error)
      desk_.host().context().log(record.level, "{}", record.message);
    stdio_->send_aside(log_mark + encode(record), mcp_server::Stream::Weight::sheddable);
  }

  // Like any filter, it waits for a slow reader.
  void end_when_flushed() {
    constexpr Duration interval{20};
    stdio_->is_flushed() ? visit_.end() : ending_.start(interval);
  }

  Visit& visit_;
  Desk& desk_;
  Attachment attachment_;
  std::vector<LogRecord> early_;
  Timer ending_;
  std::optional<runtime::View> view_;
  std::optional<front::McpStdio> stdio_;
  Alive alive_;
};

}  // namespace

void attach_client(Visit& visit, json::View request) {
  // One that was greeted just before the end then starts another daemon.
  if (visit.desk().is_closed()) return visit.end();
  visit.begin<Editor>(attachment_of(request));
}

}  // namespace mcpkeep::daemon
