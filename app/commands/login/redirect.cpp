#include "commands/login/redirect.hpp"

#include "base/text.hpp"
#include "http/server/server.hpp"
#include "os/file.hpp"
#include "os/io/standard_streams.hpp"
#include "os/io/stream.hpp"
#include "os/terminal.hpp"
#include "wire/lines.hpp"

namespace mcpkeep::app {
namespace {

class RedirectWait final : http::Handler, wire::LineFramer::Sink, Pinned {
 public:
  RedirectWait(io::Loop& loop, const Context& context, io::Bound bound,
               const oauth::Authorization& authorization)
      : loop_(loop),
        authorization_(authorization),
        server_(loop, context, std::move(bound.sockets), *this, most_connections),
        lines_(context.limits.max_header_bytes, context.budget, *this),
        input_(loop, {.on_data = [this](std::string_view bytes) { lines_.feed(bytes); },
                      .on_end = [this] { lines_.feed("\n"); }}),
        deadline_(context.clock, [this] { loop_.stop(); }),
        ending_(context.clock, [this] { server_.wind_down([this] { loop_.stop(); }); }) {}

  std::optional<std::string> run(Duration limit) {
    input_.open(io::StandardStreams::input());
    deadline_.start(limit);
    loop_.run();
    return query_;
  }

 private:
  static constexpr std::size_t most_connections = 64;
  // How long the browser has to take its page.
  static constexpr Duration last_page{1000};

  static http::Response page(int status, std::string text) {
    return {status, std::move(text), "text/plain; charset=utf-8", "Cache-Control: no-store\r\n"};
  }

  Screening screen(const http::Request& head) override {
    if (head.method == "GET" && head.path() == callback_path) return {};
    return {page(404, "There is nothing here.\n")};
  }

  // Any page can send a browser here, so a wrong request does not end the wait.
  void handle(const http::Request& request, http::Exchange& exchange) override {
    exchange.respond(take(request.target)
                         ? page(200,
                                "mcpkeep has the answer. You can close this page and return "
                                "to the terminal.\n")
                         : page(400, "This is not the login that mcpkeep is waiting for.\n"));
  }

  void on_line(std::string_view line) override {
    if (!take(trimmed(line))) refuse_line();
  }
  void on_dropped_line(const wire::DroppedLine&) override { refuse_line(); }

  void refuse_line() const {
    if (query_) return;
    static_cast<void>(write_blocking(
        standard_error, "That is not the URL at which this login ended. Paste all of it.\n"));
  }

  bool take(std::string_view url) {
    url = url.substr(0, url.find('#'));
    const std::string_view query = url.substr(url.find('?') + 1);
    if (query_ || !authorization_.is_answered_by(query)) return false;
    query_ = query;
    input_.pause_reading();
    ending_.soon();
    deadline_.start(last_page);
    return true;
  }

  io::Loop& loop_;
  const oauth::Authorization& authorization_;
  std::optional<std::string> query_;
  http::Server server_;
  wire::LineFramer lines_;
  io::Stream input_;
  Timer deadline_;
  Timer ending_;
};

}  // namespace

std::optional<std::string> await_redirect(io::Loop& loop, const Context& context, io::Bound bound,
                                          const oauth::Authorization& authorization,
                                          Duration limit) {
  return RedirectWait(loop, context, std::move(bound), authorization).run(limit);
}

}  // namespace mcpkeep::app
