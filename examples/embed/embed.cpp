// Calls one tool and prints the text of its result:
//   embed examples/mcp.json hello greet '{"who": "you"}'
#include <iostream>
#include <mcpkeep/host.hpp>

int main(int count, char** words) {
  if (count != 5) {
    std::cerr << "usage: embed CONFIG SERVER TOOL JSON\n";
    return 2;
  }
  auto host = mcpkeep::Host::open({.files = {words[1]}});
  if (!host) {
    std::cerr << host.error().message << '\n';
    return 1;
  }
  const auto result = host->call(words[2], words[3], words[4]);
  if (!result) {
    std::cerr << result.error().message << '\n';
    return 1;
  }
  std::cout << result->text() << '\n';
  return result->is_error() ? 1 : 0;
}
