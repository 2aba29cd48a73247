#include "commands/login/redirect.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/text.hpp"
#include "http/server/server.hpp"
#include "os/file.hpp"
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
        input_(loop, Fd(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)), [this] { read_input(); }),
        deadline_(context.clock, [this] { loop_.stop(); }),
        ending_(context.clock, [this] { server_.wind_down([this] { loop_.stop(); }); }) {}

  std::optional<std::string> run(Duration limit) {
    input_.wait_readable();
    deadline_.start(limit);
    loop_.run();
    return query_;
  }

 private:
  static constexpr std::size_t most_connections = 64;
  // For the browser to take its page.
  static constexpr Duration last_page{1000};

  static http::Response page(int status, std::string text) {
    return {status, std::move(text), "text/plain; charset=utf-8", "Cache-Control: no-store\r\n"};
  }

  Screening screen(const http::Request& head) override {
    if (head.method == "GET" && head.path() == callback_path) return {};
    return {page(404, "There is nothing here.\n")};
  }

  // Any page can send a browser here, so a wrong visit ends nothing.
  void handle(const http::Request& request, http::Exchange& exchange) override {
    exchange.respond(take(request.target)
                         ? page(200,
                                "mcpkeep has the answer. You can close this page and return "
                                "to the terminal.\n")
                         : page(400, "This is not the login that mcpkeep is waiting for.\n"));
  }

  void read_input() {
    const auto bytes = loop_.read(input_.fd());
    lines_.feed(bytes.value_or("\n"));
    if (bytes && !query_) input_.wait_readable();
  }

  void on_line(std::string_view line) override {
    if (!take(trimmed(line))) refuse_line();
  }
  void on_dropped_line(const wire::DroppedLine&) override { refuse_line(); }

  void refuse_line() const {
    if (query_) return;
    static_cast<void>(write_patiently(
        STDERR_FILENO, "That is not the URL at which this login ended. Paste all of it.\n"));
  }

  bool take(std::string_view url) {
    url = url.substr(0, url.find('#'));
    const std::string_view query = url.substr(url.find('?') + 1);
    if (query_ || !authorization_.is_answered_by(query)) return false;
    query_ = query;
    ending_.soon();
    deadline_.start(last_page);
    return true;
  }

  io::Loop& loop_;
  const oauth::Authorization& authorization_;
  std::optional<std::string> query_;
  http::Server server_;
  wire::LineFramer lines_;
  io::Watch input_;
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
