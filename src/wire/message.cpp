#include "wire/message.hpp"

#include <charconv>

#include "json/write.hpp"

namespace mcpkeep::wire {

Message classify(json::View value) {
  const auto picked = json::pick(value, member_names);
  const auto& [id, method, version, params, result, error] = picked.values;
  if (picked.duplicate == "id" || picked.duplicate == "method") return {};

  // Hand-written servers forget "jsonrpc". Without it, anything unusual makes the line a log.
  const bool plain_shape =
      !picked.has_others && (method.is_string() || result.is_object() || error.is_object());
  const bool has_version = version.equals("2.0");
  if (!has_version && !plain_shape) return {};

  Message message{Message::Kind::none, id, method, params, result};
  message.has_version = has_version;
  if (error.has_value()) message.error = error;
  if (result.has_value() || message.error || (id && !method.has_value())) {
    message.kind = Message::Kind::reply;
  } else if (method.is_string()) {
    message.kind = id.has_value() ? Message::Kind::request : Message::Kind::notification;
  }
  return message;
}

std::optional<std::int64_t> request_number(json::View id) {
  if (!id.is_string()) return id.integer();
  const std::string_view digits = id.escaped();
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  return number;
}

std::string request_head(std::int64_t id, std::string_view method) {
  constexpr std::size_t room_for_a_small_call = 256;
  std::string head;
  head.reserve(room_for_a_small_call);
  head.append(R"({"id":)").append(std::to_string(id)).append(R"(,"jsonrpc":"2.0","method":)");
  json::append_string(head, method);
  head += R"(,"params":)";
  return head;
}

std::string notification(std::string_view method, std::string_view params) {
  json::Writer writer;
  writer.begin_object().key("jsonrpc").string("2.0").key("method").string(method);
  if (!params.empty()) writer.key("params").value(json::View::trusted(params));
  return writer.end_object().take();
}

std::string result_reply(json::View id, std::string_view result) {
  return reply(id, "result", json::View::trusted(result));
}

std::string error_reply(json::View id, int code, std::string_view message) {
  return reply(id, "error", json::View::trusted(error_object(code, message)));
}

std::string reply(json::View id, std::string_view outcome, json::View value) {
  json::Writer writer;
  writer.begin_object().key("id").value(id).key("jsonrpc").string("2.0");
  return writer.key(outcome).value(value).end_object().take();
}

std::string error_object(int code, std::string_view message) {
  return json::Writer()
      .begin_object()
      .key("code")
      .integer(code)
      .key("message")
      .string(message)
      .end_object()
      .take();
}

}  // namespace mcpkeep::wire
