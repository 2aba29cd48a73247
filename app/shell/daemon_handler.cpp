#include "shell/daemon_handler.hpp"

#include <algorithm>

#include "backend/own_runtime.hpp"
#include "daemon/server/control_server.hpp"
#include "shell/messages.hpp"

namespace mcpkeep::app {
namespace {

class JobErrand final : public daemon::Errand, Audience {
 public:
  JobErrand(daemon::Visit& visit, json::View request)
      : visit_(visit), desk_(visit.desk()), assignment_(assignment_of(request)) {
    desk_.host().worker().run(
        [recipe = daemon::recipe_of(request["recipe"])] { return config::read(recipe); },
        alive_.guard([this](Result<config::Reading> reading) {
          if (!reading) return visit_.refuse(reading.error().message);
          reading_ = std::move(*reading);
          visit_.send(R"({"ready":true})");
        }));
  }

  ~JobErrand() override {
    job_.reset();
    if (view_) desk_.views.remove(&*view_);
  }

  void on_message(json::View message) override {
    if (message["go"] && reading_ && !desk_.is_closed()) return begin();
    if (const auto signal = message["signal"].integer(); signal && job_)
      job_->interrupt(static_cast<int>(*signal));
  }

  // One that has begun hears from the pool.
  void on_shutdown() override {
    if (!job_) visit_.refuse("the daemon is stopping");
  }

 private:
  void begin() {
    config::Reading reading = *std::exchange(reading_, std::nullopt);
    adjust(reading.config, assignment_);
    const bool wants_own_process = std::ranges::count(reading.config.servers, config::Share::client,
                                                      &config::Server::share) > 0;
    // What is to be said of the config, the command has said from its own reading.
    view_.emplace(desk_.host(), std::move(reading), std::nullopt,
                  command_log(assignment_.verbose, [this](std::string_view line) {
                    if (job_) say(Say::mention, line);
                  }));
    view_->gateway().plain_caller().visitor.is_known = wants_own_process;
    desk_.views.push_back(&*view_);
    desk_.on_change();
    job_ = job_for(assignment_, view_->gateway(), *this);
    job_->begin();
  }

  void say(Say what, std::string_view text) override {
    const bool can_be_left_out = what >= Say::mention;
    if (!can_be_left_out || visit_.unsent() <= mebibyte) visit_.send(encode_saying(what, text));
  }

  void finish(int code) override { visit_.finish(fmt::format(R"("code":{})", code)); }
  bool ends_servers() const override { return false; }

  daemon::Visit& visit_;
  daemon::Desk& desk_;
  Assignment assignment_;
  std::optional<config::Reading> reading_;
  std::unique_ptr<Job> job_;  // before the view, whose log asks for it to the last
  std::optional<runtime::View> view_;
  Alive alive_;
};

}  // namespace

void take_job(daemon::Visit& visit, json::View request) {
  if (visit.desk().is_closed()) return visit.end();
  visit.begin<JobErrand>(request);
}

}  // namespace mcpkeep::app
