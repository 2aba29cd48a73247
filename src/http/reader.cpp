#include "http/reader.hpp"

#include <fmt/core.h>

// Beast asserts that a last chunk has five bytes before all five have arrived, and then waits for
// them as it should.
#define BOOST_DISABLE_ASSERTS
#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/error.hpp>
#include <optional>

#include "base/text.hpp"

namespace mcpkeep::http {
namespace {

namespace beast = boost::beast;
using Code = beast::error_code;
using Piece = beast::string_view;
using Field = beast::http::field;

// One request's progress, beside the request itself.
struct Reading {
  Request request;
  std::optional<Response> refusal;
  std::size_t searched = 0;  // for the end of the head
  int hosts = 0;
  int origins = 0;
};

class Parser final : public beast::http::basic_parser<true> {
 public:
  Parser(const Limits& limits, Reading& reading, Charge& charge, const Budget& budget)
      : limits_(limits), reading_(reading), charge_(charge), budget_(budget) {
    header_limit(static_cast<std::uint32_t>(limits.max_header_bytes + 1));
    body_limit(limits.max_message_bytes);
  }

  // Boost 1.91 adds this as a pure virtual. Without `override`, it builds with either.
  // NOLINTNEXTLINE(modernize-use-override)
  void on_trailer_field_impl(Field, Piece, Piece, Code&) {}

  Response no_memory() const {
    return error_response(503, fmt::format("There is no room for this request now: all buffers "
                                           "together may hold {} bytes (max_buffer_bytes).",
                                           budget_.limit()));
  }

 private:
  void on_request_impl(beast::http::verb, Piece method, Piece target, int version, Code&) override {
    reading_.request.method.assign(method.data(), method.size());
    reading_.request.target.assign(target.data(), target.size());
    reading_.request.is_1_0 = version == 10;
  }

  void on_field_impl(Field field, Piece name, Piece value, Code& error) override {
    if (has_head_) return;  // a trailer comes after the guards have looked
    reading_.hosts += field == Field::host ? 1 : 0;
    reading_.origins += field == Field::origin ? 1 : 0;
    if (field == Field::transfer_encoding &&
        !equals_ignoring_case({value.data(), value.size()}, "chunked")) {
      return refuse(error_response(400, "The only Transfer-Encoding that is read is chunked."),
                    error);
    }
    std::string& fields = reading_.request.fields;
    const std::size_t start = fields.size();
    fields.append(name.data(), name.size());
    for (std::size_t i = start; i < fields.size(); ++i) {
      if (fields[i] >= 'A' && fields[i] <= 'Z') fields[i] += 'a' - 'A';
    }
    (fields += ':').append(value.data(), value.size()) += '\n';
  }

  void on_header_impl(Code& error) override {
    has_head_ = true;
    if (reading_.hosts > 1 || reading_.origins > 1) {
      refuse(error_response(400, "The request has Host or Origin twice."), error);
    } else if (reading_.hosts == 0 && !reading_.request.is_1_0) {
      refuse(error_response(400, "An HTTP/1.1 request needs a Host header."), error);
    }
  }

  void on_body_init_impl(const boost::optional<std::uint64_t>& length, Code&) override {
    longest_ = length.value_or(limits_.max_message_bytes);
  }

  std::size_t on_body_impl(Piece bytes, Code& error) override {
    std::string& body = reading_.request.body;
    const std::size_t size = body.size() + bytes.size();
    if (!charge_.grow_to(size)) {
      refuse(no_memory(), error);
      return 0;
    }
    // A length that is only claimed earns no memory. The budget does not count spare room, so only
    // a body that has the budget to itself grows in large steps, to save copies.
    const bool alone = budget_.used() == size;
    if (alone && size > body.capacity()) body.reserve(std::min(8 * size, longest_));
    body.append(bytes.data(), bytes.size());
    return bytes.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, Piece bytes, Code& error) override {
    return on_body_impl(bytes, error);
  }

  void on_response_impl(int, Piece, int, Code&) override {}
  void on_chunk_header_impl(std::uint64_t, Piece, Code&) override {}
  void on_finish_impl(Code&) override {}

  void refuse(Response response, Code& error) {
    reading_.refusal = std::move(response);
    error = beast::http::error::bad_value;
  }

  const Limits& limits_;
  Reading& reading_;
  Charge& charge_;
  const Budget& budget_;
  bool has_head_ = false;
  std::size_t longest_ = 0;
};

// The length of the head, once its blank line is there. Beast is given whole heads only.
std::optional<std::size_t> head_length(std::string_view bytes, std::size_t from) {
  for (std::size_t at = bytes.find('\n', from); at != std::string_view::npos;
       at = bytes.find('\n', at + 1)) {
    const std::string_view after = bytes.substr(at + 1);
    if (after.starts_with("\r\n")) return at + 3;
    if (after.starts_with('\n')) return at + 2;
  }
  return std::nullopt;
}

}  // namespace

struct RequestReader::State {
  State(const Limits& limits_in, Budget& budget_in, std::function<void()> on_shed)
      : limits(limits_in), budget(budget_in), charge(budget, [this, on_shed = std::move(on_shed)] {
          reading.refusal = parser->no_memory();
          std::string().swap(reading.request.body);
          on_shed();
        }) {}

  Step refuse(int status, std::string_view message) {
    reading.refusal = error_response(status, message);
    return Step::refused;
  }

  Step refuse(const Code& error) {
    if (reading.refusal) return Step::refused;
    if (error == beast::http::error::body_limit) {
      return refuse(413, fmt::format("The request's body is over the limit of {} bytes "
                                     "(max_message_bytes).",
                                     limits.max_message_bytes));
    }
    return refuse(400, fmt::format("The request is not valid HTTP/1.1: {}.", error.message()));
  }

  Step refuse_header() {
    return refuse(431, fmt::format("The request's headers are over the limit of {} bytes "
                                   "(max_header_bytes).",
                                   limits.max_header_bytes));
  }

  Step read_head(std::string_view& bytes) {
    // Some clients end a body with a line break that its length does not count.
    bytes.remove_prefix(std::min(bytes.find_first_not_of("\r\n"), bytes.size()));
    if (bytes.empty()) return Step::more;
    if (bytes[0] <= ' ' || bytes[0] > '~')
      return refuse(400, "This port speaks plain HTTP, without TLS.");
    const auto length = head_length(bytes, reading.searched);
    if (length.value_or(bytes.size()) > limits.max_header_bytes) return refuse_header();
    if (!length) {
      reading.searched = bytes.size() - std::min<std::size_t>(bytes.size(), 2);
      return Step::more;
    }
    if (!bytes.substr(0, *length).ends_with("\r\n\r\n")) {
      return refuse(400, "The request is not valid HTTP/1.1: its lines must end in CR LF.");
    }
    parser.emplace(limits, reading, charge, budget);
    Code error;
    bytes.remove_prefix(parser->put(boost::asio::const_buffer(bytes.data(), *length), error));
    if (error) return refuse(error);
    // HTTP/1.0 has no chunks, so a proxy on the way may see this request end elsewhere.
    reading.request.keep_alive =
        parser->keep_alive() && !(reading.request.is_1_0 && parser->chunked());
    parser->eager(true);
    return Step::head;
  }

  Step read_body(std::string_view& bytes) {
    while (!parser->is_done()) {
      if (bytes.empty()) return Step::more;
      // Beast takes a chunk's size line, or the trailer, only whole. Showing it no more than the
      // limit holds them to it however the bytes arrive.
      const std::size_t shown = std::min(bytes.size(), limits.max_header_bytes);
      Code error;
      const std::size_t taken = parser->put(boost::asio::const_buffer(bytes.data(), shown), error);
      bytes.remove_prefix(taken);
      if (error && error != beast::http::error::need_more) return refuse(error);
      if (taken == 0) return shown == limits.max_header_bytes ? refuse_header() : Step::more;
    }
    // Whatever is made from the body takes over its share.
    charge.set(0);
    return Step::complete;
  }

  const Limits& limits;
  Budget& budget;
  Reading reading;
  Charge charge;
  std::optional<Parser> parser;
};

RequestReader::RequestReader(const Limits& limits, Budget& budget, std::function<void()> on_shed)
    : state_(std::make_unique<State>(limits, budget, std::move(on_shed))) {}

RequestReader::~RequestReader() = default;

RequestReader::Step RequestReader::read(std::string_view& bytes) {
  if (state_->reading.refusal) return Step::refused;
  return state_->parser ? state_->read_body(bytes) : state_->read_head(bytes);
}

const Request& RequestReader::request() const {
  return state_->reading.request;
}

const Response& RequestReader::refusal() const {
  return *state_->reading.refusal;
}

void RequestReader::next() {
  Reading& reading = state_->reading;
  // Small buffers are kept for the next request.
  for (std::string* text :
       {&reading.request.body, &reading.request.fields, &reading.request.target}) {
    text->clear();
    if (text->capacity() > 2 * kibibyte) text->shrink_to_fit();
  }
  reading.request.method.clear();
  reading.searched = 0;
  reading.hosts = reading.origins = 0;
  state_->charge.set(0);
  state_->parser.reset();
}

}  // namespace mcpkeep::http
