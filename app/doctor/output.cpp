#include "doctor/output.hpp"

#include <future>

#include "shell/console.hpp"

namespace mcpkeep::app {
namespace {

int once_written(Console& console) {
  std::promise<void> written;
  const std::future<void> done = written.get_future();
  console.when_written([&written] { written.set_value(); });
  done.wait();
  // It takes the lock under which the callback runs, so that has returned.
  return console.output_error();
}

}  // namespace

int print_report(std::string text, const Environment& environment) {
  Console console(environment);
  console.print(std::move(text));
  return once_written(console);
}

int print_report(json::View value, const Environment& environment) {
  Console console(environment);
  console.print_json(value);
  return once_written(console);
}

}  // namespace mcpkeep::app
