#include "http/server/reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/error.hpp>
#include <optional>

#include "base/text.hpp"
#include "http/server/body_decoder.hpp"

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

// Beast's parser, which is given one whole head and no body.
class HeadParser final : public beast::http::basic_parser<true> {
 public:
  HeadParser(const Limits& limits, Reading& reading) : reading_(reading) {
    header_limit(static_cast<std::uint32_t>(limits.max_header_bytes + 1));
    body_limit(limits.max_message_bytes);
  }

  // Boost 1.91 adds this as a pure virtual. Without `override`, it builds with either.
  // NOLINTNEXTLINE(modernize-use-override)
  void on_trailer_field_impl(Field, Piece, Piece, Code&) {}

 private:
  void on_request_impl(beast::http::verb, Piece method, Piece target, int version, Code&) override {
    reading_.request.method.assign(method.data(), method.size());
    reading_.request.target.assign(target.data(), target.size());
    reading_.request.is_1_0 = version == 10;
    reading_.request.marks = reading_.request.repeated_marks = 0;
  }

  void on_field_impl(Field field, Piece name, Piece value, Code& error) override {
    reading_.hosts += field == Field::host ? 1 : 0;
    reading_.origins += field == Field::origin ? 1 : 0;
    if (field == Field::transfer_encoding &&
        !equals_ignoring_case({value.data(), value.size()}, "chunked")) {
      return refuse(error_response(400, "The only Transfer-Encoding that is read is chunked."),
                    error);
    }
    std::string& fields = reading_.request.fields;
    const std::size_t start = fields.size();
    fields.resize(start + name.size() + value.size() + 2);
    char* out = std::ranges::transform(name, &fields[start], [](char c) {
                  return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 'a' - 'A') : c;
                }).out;
    *out++ = ':';
    *std::copy(value.begin(), value.end(), out) = '\n';
    const std::uint64_t mark = Request::mark_of({&fields[start], name.size()});
    reading_.request.repeated_marks |= reading_.request.marks & mark;
    reading_.request.marks |= mark;
  }

  void on_header_impl(Code& error) override {
    if (reading_.hosts > 1 || reading_.origins > 1) {
      refuse(error_response(400, "The request has Host or Origin twice."), error);
    } else if (reading_.hosts == 0 && !reading_.request.is_1_0) {
      refuse(error_response(400, "An HTTP/1.1 request needs a Host header."), error);
    }
  }

  void on_body_init_impl(const boost::optional<std::uint64_t>&, Code&) override {}
  std::size_t on_body_impl(Piece, Code&) override { return 0; }
  std::size_t on_chunk_body_impl(std::uint64_t, Piece, Code&) override { return 0; }
  void on_response_impl(int, Piece, int, Code&) override {}
  void on_chunk_header_impl(std::uint64_t, Piece, Code&) override {}
  void on_finish_impl(Code&) override {}

  void refuse(Response response, Code& error) {
    reading_.refusal = std::move(response);
    error = beast::http::error::bad_value;
  }

  Reading& reading_;
};

// The length of the head, once its blank line is there.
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
          refuse_for_memory();
          std::string().swap(reading.request.body);
          on_shed();
        }) {}

  Step refuse(int status, std::string_view message) {
    reading.refusal = error_response(status, message);
    return Step::refused;
  }

  Step refuse(const Code& error) {
    if (reading.refusal) return Step::refused;
    if (error == beast::http::error::body_limit) return refuse_body();
    return refuse(400, fmt::format("The request is not valid HTTP/1.1: {}.", error.message()));
  }

  Step refuse_body() {
    return refuse(413, fmt::format("The request's body is over the limit of {} bytes "
                                   "(max_message_bytes).",
                                   limits.max_message_bytes));
  }

  Step refuse_for_memory() {
    return refuse(503, fmt::format("There is no room for this request now: all buffers together "
                                   "may hold {} bytes (max_buffer_bytes).",
                                   budget.limit()));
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
    HeadParser parser(limits, reading);
    Code error;
    bytes.remove_prefix(parser.put(boost::asio::const_buffer(bytes.data(), *length), error));
    if (error) return refuse(error);
    // HTTP/1.0 has no chunks, so a proxy on the way may see this request end elsewhere.
    reading.request.keep_alive =
        parser.keep_alive() && !(reading.request.is_1_0 && parser.chunked());
    longest = parser.chunked() ? limits.max_message_bytes : parser.content_length().value_or(0);
    decoder.emplace(limits, parser.chunked() ? std::nullopt : std::optional(longest));
    return Step::head;
  }

  Step read_body(std::string_view& bytes) {
    using Event = BodyDecoder::Event;
    for (;;) {
      const auto [event, data] = decoder->read(bytes);
      switch (event) {
        case Event::more: return Step::more;
        case Event::data:
          if (!keep(data)) return refuse_for_memory();
          break;
        case Event::done:
          charge.set(0);  // whatever is made from the body takes over its share
          return Step::complete;
        case Event::malformed: return refuse(400, "The request is not valid HTTP/1.1: bad chunk.");
        case Event::body_too_long: return refuse_body();
        case Event::line_too_long: return refuse_header();
      }
    }
  }

  bool keep(std::string_view data) {
    std::string& body = reading.request.body;
    const std::size_t size = body.size() + data.size();
    if (!charge.grow_to(size)) return false;
    // Content-Length alone reserves no memory. The budget does not count spare capacity, so only
    // a body that has the budget to itself grows in large steps, to save copies.
    const bool alone = budget.used() == size;
    if (alone && size > body.capacity()) body.reserve(std::min(8 * size, longest));
    body += data;
    return true;
  }

  const Limits& limits;
  Budget& budget;
  Reading reading;
  Charge charge;
  std::optional<BodyDecoder> decoder;  // once the head has been read
  std::size_t longest = 0;             // that the body can become
};

RequestReader::RequestReader(const Limits& limits, Budget& budget, std::function<void()> on_shed)
    : state_(std::make_unique<State>(limits, budget, std::move(on_shed))) {}

RequestReader::~RequestReader() = default;

RequestReader::Step RequestReader::read(std::string_view& bytes) {
  if (state_->reading.refusal) return Step::refused;
  return state_->decoder ? state_->read_body(bytes) : state_->read_head(bytes);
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
  state_->decoder.reset();
}

}  // namespace mcpkeep::http
