#include "cli/console.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "cli/json.hpp"
#include "config/paths.hpp"
#include "os/file.hpp"
#include "os/io/signals.hpp"

namespace mcpkeep::app {
namespace {

constexpr std::size_t most_unwritten_mentions = mebibyte;

std::size_t columns_of(int terminal) {
  winsize size{};
  return ::ioctl(terminal, TIOCGWINSZ, &size) == 0 && size.ws_col >= 20 ? size.ws_col : 80;
}

bool is_dumb(const Environment& environment) {
  return config::value_of(environment, "TERM") == "dumb";
}

}  // namespace

std::string Style::painted(Ink ink, std::string_view text) const {
  if (!colour) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(ink), text);
}

Style style_of_stdout(const Environment& environment) {
  if (::isatty(STDOUT_FILENO) == 0) return {};
  const bool colour = !is_dumb(environment) && config::value_of(environment, "NO_COLOR").empty();
  return {true, colour, columns_of(STDOUT_FILENO)};
}

struct Console::Queue {
  struct Piece {
    int fd;
    std::string bytes;
  };

  void write_until_ended() {
    std::unique_lock lock(mutex);
    for (;;) {
      changed.wait(lock, [this] { return ending || !pieces.empty(); });
      if (ending) return;
      const Piece piece = std::move(pieces.front());
      pieces.pop_front();
      // Output with a hole in it would be worse than output that ends early.
      const bool skip = piece.fd == STDOUT_FILENO && output_error != 0;
      lock.unlock();
      const int error = skip ? 0 : write_patiently(piece.fd, piece.bytes);
      lock.lock();
      if (piece.fd == STDOUT_FILENO && error != 0) output_error = error;
      unwritten -= piece.bytes.size();
      if (unwritten == 0 && written) std::exchange(written, nullptr)();
    }
  }

  bool behind() {
    const std::lock_guard lock(mutex);
    return unwritten > most_unwritten_mentions;
  }

  std::mutex mutex;  // guards all below
  std::condition_variable changed;
  std::deque<Piece> pieces;
  std::size_t unwritten = 0;  // includes the piece that is being written
  std::function<void()> written;
  int output_error = 0;
  bool ending = false;
};

Console::Console(const Environment& environment)
    : style_(style_of_stdout(environment)),
      queue_(std::make_shared<Queue>()),
      thread_(io::thread_without_signals([queue = queue_] { queue->write_until_ended(); })) {
  if (!is_dumb(environment) && ::isatty(STDERR_FILENO) != 0)
    status_columns_ = columns_of(STDERR_FILENO);
}

Console::~Console() {
  std::unique_lock lock(queue_->mutex);
  queue_->ending = true;
  queue_->changed.notify_all();
  const bool idle = queue_->unwritten == 0;
  lock.unlock();
  idle ? thread_.join() : thread_.detach();
}

void Console::print(std::string text) {
  erase_status();
  write(STDOUT_FILENO, std::move(text));
}

void Console::print_foreign(std::string text) {
  if (style_.terminal && !text.empty()) {
    text = printable_lines(text);
    if (!text.ends_with('\n')) text += '\n';
  }
  print(std::move(text));
}

void Console::print_json(json::View value) {
  print(shown_json(value, style_.terminal));
}

void Console::tell(std::string_view line) {
  erase_status();
  write(STDERR_FILENO, printable_lines(line) + "\n");
}

void Console::mention(std::string_view line) {
  if (!queue_->behind()) tell(line);
}

bool Console::show_status(std::string_view line) {
  if (status_columns_ == 0) return false;
  if (queue_->behind()) return true;
  // No character takes more columns than bytes, so this cannot wrap.
  std::string shown = shortened(printable_line(line), status_columns_ - 4);
  const std::size_t old = std::exchange(status_shown_, shown.size());
  write(STDERR_FILENO, fmt::format("\r{:{}}\r{}", "", old, shown));
  return true;
}

void Console::when_written(std::function<void()> done) {
  erase_status();
  const std::lock_guard lock(queue_->mutex);
  queue_->written = std::move(done);
  if (queue_->unwritten == 0 && queue_->written) std::exchange(queue_->written, nullptr)();
}

int Console::output_error() const {
  const std::lock_guard lock(queue_->mutex);
  return queue_->output_error;
}

void Console::write(int fd, std::string bytes) {
  if (bytes.empty()) return;
  const std::lock_guard lock(queue_->mutex);
  queue_->unwritten += bytes.size();
  queue_->pieces.push_back({fd, std::move(bytes)});
  queue_->changed.notify_all();
}

void Console::erase_status() {
  if (status_shown_ == 0) return;
  write(STDERR_FILENO, fmt::format("\r{:{}}\r", "", std::exchange(status_shown_, 0)));
}

}  // namespace mcpkeep::app
