#include "mcp/result_text.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "json/write.hpp"

namespace mcpkeep::mcp {
namespace {

std::size_t decoded_size(json::View base64) {
  std::string unescaped;
  std::string_view text = base64.escaped();
  if (text.find('\\') != std::string_view::npos) text = unescaped = base64.string();
  std::size_t digits = 0;
  for (const char c : text) digits += c > ' ' && c != '=' ? 1 : 0;
  return digits * 3 / 4;
}

// The inside of a JSON string, one line after another.
class Lines {
 public:
  explicit Lines(std::string& out) : out_(out) {}

  bool has_text() const { return has_text_; }
  bool empty() const { return count_ == 0; }
  // Whether `value` repeats binary data that the text has replaced with a marker.
  bool is_repeated_in(json::View value) const {
    return !bytes_.empty() && value.text().find(bytes_) != std::string_view::npos;
  }

  void add_block(json::View block) {
    const auto [type, text, data, mime_type, resource] =
        json::pick(block, {"type", "text", "data", "mimeType", "resource"}).values;
    if (block.is_string()) {
      add_text(block);
    } else if (text.is_string() && (!type || type.equals("text"))) {
      add_text(text);
    } else if (data.is_string() && (type.equals("image") || type.equals("audio"))) {
      add(fmt::format("[{}: {}]", type.escaped(), describe_bytes(mime_type, data)));
    } else if (type.equals("resource") && resource["blob"].is_string()) {
      add(fmt::format("[resource: {}, {}]", resource["uri"].escaped(),
                      describe_bytes(resource["mimeType"], resource["blob"])));
    } else if (type.equals("resource") && resource["text"].is_string()) {
      add(fmt::format("[resource: {}]", resource["uri"].escaped()));
      add(resource["text"].escaped());
    } else if (type.equals("resource_link") && block["uri"].is_string()) {
      add_link(block);
    } else {
      add_json(block);
    }
  }

  void add_json(json::View value) {
    std::string compact;
    json::append_compact(compact, value);
    add({});
    json::append_escaped(out_, compact);
  }

  void add_text(json::View text) {
    add(text.escaped());
    has_text_ |= !text.escaped().empty();
  }

 private:
  std::string describe_bytes(json::View mime_type, json::View base64) {
    if (!base64.escaped().empty()) bytes_ = base64.text().substr(0, 64);
    return fmt::format("{}, {}", mime_type.is_string() ? mime_type.escaped() : "unknown type",
                       counted(decoded_size(base64), "byte"));
  }

  void add_link(json::View link) {
    add(fmt::format("[resource link: {}", link["uri"].escaped()));
    for (const json::View detail : {link["name"], link["mimeType"], link["description"]}) {
      if (!detail.escaped().empty()) out_.append(", ").append(detail.escaped());
    }
    out_ += ']';
  }

  void add(std::string_view escaped) {
    if (count_++ > 0) out_ += "\\n";
    out_ += escaped;
  }

  std::string& out_;
  std::string_view bytes_;  // the start of the last binary block's, with its quote
  std::size_t count_ = 0;
  bool has_text_ = false;
};

}  // namespace

bool append_result_text(std::string& out, json::View result) {
  const auto picked =
      json::pick(result, {"content", "structuredContent", "isError", "resultType", "_meta"});
  const json::View content = picked.values[0];
  const json::View structured = picked.values[1];

  out += '"';
  Lines lines(out);
  for (const json::View block : content.elements()) lines.add_block(block);
  if (content.has_value() && !content.is_array()) lines.add_block(content);
  // A server that writes text beside structured content says the same in both, so the text is
  // enough.
  if (structured.has_value() && !lines.has_text() && !lines.is_repeated_in(structured))
    lines.add_json(structured);
  if (result.is_string()) {
    lines.add_text(result);
  } else if (lines.empty() && (picked.has_others || (result.has_value() && !result.is_object()))) {
    lines.add_json(result);
  }
  out += '"';
  return picked.values[2].is_true();
}

}  // namespace mcpkeep::mcp
