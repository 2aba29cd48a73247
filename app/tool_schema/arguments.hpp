// From the words of `mcpkeep call` to a tool's arguments. Errors name keys and never repeat values,
// which may be secret.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/limits.hpp"
#include "json/view.hpp"
#include "os/file.hpp"

namespace mcpkeep::app {

// The words, with their files read. Every check that needs no server has been made.
struct Arguments {
  struct Pair {
    std::string key;
    std::string value;  // UTF-8
    bool is_json;       // if set, the value is valid JSON
  };

  json::Text object;  // from stdin, or absent
  std::vector<Pair> pairs;
};

// Reads at most `limit` bytes of a file, or of stdin for "-".
using ReadFile =
    std::function<Result<std::string, FileError>(const std::string& path, std::size_t limit)>;

Result<Arguments> read_arguments(const std::vector<std::string>& words, const Limits& limits,
                                 const ReadFile& read);

// The object to send, with each text in the type that `input_schema` gives its key.
Result<json::Text> typed_arguments(const Arguments& arguments, json::View input_schema,
                                   const Limits& limits);

// Scans a user's JSON. The error continues a sentence that names it.
Result<json::View> scan_given(std::string_view text, const Limits& limits);

}  // namespace mcpkeep::app
