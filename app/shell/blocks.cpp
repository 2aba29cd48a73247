#include "shell/blocks.hpp"

#include <algorithm>
#include <utility>

#include "base/base64.hpp"
#include "base/text.hpp"
#include "json/write.hpp"
#include "mcp/result_text.hpp"

namespace mcpkeep::app {
namespace {

std::string_view extension_for(json::View mime_type) {
  constexpr std::pair<std::string_view, std::string_view> extensions[] = {
      {"image/png", "png"},       {"image/jpeg", "jpg"},        {"image/gif", "gif"},
      {"image/webp", "webp"},     {"image/svg+xml", "svg"},     {"image/bmp", "bmp"},
      {"image/avif", "avif"},     {"image/tiff", "tiff"},       {"audio/wav", "wav"},
      {"audio/x-wav", "wav"},     {"audio/mpeg", "mp3"},        {"audio/ogg", "ogg"},
      {"audio/flac", "flac"},     {"audio/mp4", "m4a"},         {"video/mp4", "mp4"},
      {"video/webm", "webm"},     {"application/pdf", "pdf"},   {"application/zip", "zip"},
      {"application/gzip", "gz"}, {"application/json", "json"}, {"text/plain", "txt"},
      {"text/csv", "csv"}};
  const std::string whole = mime_type.string();
  const std::string_view type = trimmed(std::string_view(whole).substr(0, whole.find(';')));
  for (const auto& [known, extension] : extensions) {
    if (equals_ignoring_case(type, known)) return extension;
  }
  return "bin";
}

std::string text_of(json::View result) {
  std::string quoted;
  mcp::append_result_text(quoted, result);
  return json::View::trusted(quoted).string();
}

std::optional<BinaryBlock> as_binary(json::View block) {
  const auto [type, data, mime_type, resource] =
      json::pick(block, {"type", "data", "mimeType", "resource"}).values;
  BinaryBlock binary;
  if (type.equals("image") || type.equals("audio")) {
    binary = {.extension = extension_for(mime_type), .base64 = data};
  } else if (type.equals("resource")) {
    binary = {.extension = extension_for(resource["mimeType"]), .base64 = resource["blob"]};
  }
  if (!binary.base64.is_string()) return std::nullopt;
  // The marker that stands for it in the text of a result, without its brackets.
  const std::string marker = text_of(json::View::trusted(
      json::Writer().begin_object().key("content").value(block).end_object().take()));
  binary.label = printable_line(shortened(marker.substr(1, marker.size() - 2), 300));
  return binary;
}

}  // namespace

ResultParts parts_of(json::View result) {
  const auto [content, structured] = json::pick(result, {"content", "structuredContent"}).values;
  ResultParts parts;
  std::vector<json::View> others;
  const auto sort = [&](json::View block) {
    auto binary = as_binary(block);
    binary ? parts.binaries.push_back(std::move(*binary)) : others.push_back(block);
  };
  for (const json::View block : content.elements()) sort(block);
  if (content.is_object()) sort(content);
  if (parts.binaries.empty()) return {text_of(result)};

  // Some servers repeat a block's bytes in the structured content.
  const std::string_view bytes = parts.binaries.back().base64.text().substr(0, 64);
  json::Writer rest;
  rest.begin_object();
  if (structured.text().find(bytes) == std::string_view::npos) {
    rest.key("structuredContent").value(structured);
  }
  rest.key("content").begin_array();
  for (const json::View block : others) rest.value(block);
  parts.text = text_of(json::View::trusted(rest.end_array().end_object().take()));
  return parts;
}

std::optional<std::string> decode_any_base64(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  text.resize(text.find_last_not_of('=') + 1);
  return decode_base64(text.append((4 - text.size() % 4) % 4, '='));
}

}  // namespace mcpkeep::app
