// An HTTP response, as a plain value.
#pragma once

#include <string>
#include <string_view>

namespace mcpkeep::http {

struct Response {
  int status = 200;
  std::string body;
  std::string_view content_type = "application/json; charset=utf-8";
  std::string fields;  // more of them, each ending in CR LF
};

// The body has the shape of llama.cpp's errors: code, message, type and error.
Response error_response(int status, std::string_view message);

enum class Persistence { implied, keep_alive, close };

enum class Framing { length, chunks, until_close };

// Appends all up to the body. `fields` is as in Response.
void append_head(std::string& out, const Response& response, std::string_view fields,
                 Persistence persistence, Framing framing = Framing::length);

}  // namespace mcpkeep::http
