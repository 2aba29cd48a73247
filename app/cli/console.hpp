// The stdout and stderr of a command that a person or a script runs. One thread writes both, in
// order, so a reader who is slow or gone holds up neither the loop nor the end of the servers.
#pragma once

#include <string>
#include <string_view>

#include "base/launch.hpp"
#include "base/pinned.hpp"
#include "cli/writer_thread.hpp"
#include "json/view.hpp"

namespace mcpkeep::app {

// How text for stdout may look.
struct Style {
  enum class Ink { bold = 1, dim = 2, red = 31, green = 32 };

  bool terminal = false;
  bool colour = false;
  std::size_t columns = 100;

  std::string painted(Ink ink, std::string_view text) const;
};

Style style_of_stdout(const Environment& environment);

class Console : Pinned {
 public:
  explicit Console(const Environment& environment);

  const Style& style() const { return style_; }

  // These go to stdout. `print` takes our own text, in which a server's is already printable.
  void print(std::string text);
  // A server's text: byte for byte, but printable and with a last line feed on a terminal.
  void print_foreign(std::string text);
  // As `shown_json` lays it out.
  void print_json(json::View value);

  // These go to stderr, and make their text printable.
  void tell(std::string_view line);
  // Like `tell`, but the line is dropped if the reader of stderr is behind.
  void mention(std::string_view line);
  // A line on a terminal that the next output replaces. False if stderr is no terminal.
  bool show_status(std::string_view line);

  // Calls `done`, on any thread, once everything has been written. A later call replaces `done`.
  void when_written(Once<> done);
  // The errno value with which stdout failed, or 0.
  int output_error() const { return writer_.output_error(); }

 private:
  void erase_status();

  Style style_;
  std::size_t status_columns_ = 0;  // 0 if stderr can show no status
  std::size_t status_shown_ = 0;    // at least the width of the status line shown
  WriterThread writer_;
};

}  // namespace mcpkeep::app
