#include "library/questions.hpp"

#include "json/write.hpp"
#include "library/engine.hpp"
#include "library/values.hpp"

namespace mcpkeep::v1 {

// All copies of a question share it, and none changes it.
struct Question::State : Pinned {
  ~State() { send(mcp::Answer::refusal(wire::internal_error, "The question was not answered")); }

  void send(mcp::Answer given) const {
    mailbox->post([number = number, given = std::move(given)](library::Engine& engine) {
      engine.questions().answer(number, given);
    });
  }

  std::shared_ptr<library::Mailbox> mailbox;
  std::uint64_t number = 0;
  std::string server;
  std::string method;
  std::string params;
  std::stop_token withdrawn;
};

const std::string& Question::server() const {
  return state_->server;
}

const std::string& Question::method() const {
  return state_->method;
}

const std::string& Question::params() const {
  return state_->params;
}

std::stop_token Question::withdrawn() const {
  return state_->withdrawn;
}

Result<> Question::answer(std::string_view result) const {
  const auto object = library::object_in(result, "An answer", Limits());
  if (!object) return library::error_of(object.error());
  std::string compact;
  json::append_compact(compact, *object);
  state_->send({false, json::Text::trusted(std::move(compact))});
  return std::monostate();
}

void Question::refuse(std::string_view reason) const {
  // The specification's code for a user who says no.
  constexpr int rejected = -1;
  state_->send(mcp::Answer::refusal(rejected, reason));
}

}  // namespace mcpkeep::v1

namespace mcpkeep::library {

class Questions::Open final : public mcp::OpenQuestion, Pinned {
 public:
  Open(Questions& questions, std::uint64_t number) : questions_(questions), number_(number) {}
  ~Open() override {
    if (questions_.open_.erase(number_) > 0)
      questions_.callbacks_.add([source = withdrawal_]() mutable { source.request_stop(); });
  }

  std::stop_token token() const { return withdrawal_.get_token(); }

 private:
  Questions& questions_;
  std::uint64_t number_;
  std::stop_source withdrawal_;
};

mcp::BackChannel* Questions::channel_of(gateway::Server& server) {
  if (!handler_) return nullptr;
  const auto [asker, is_new] = askers_.try_emplace(server.index(), *this, server);
  if (is_new) server.binding().calls.push_back(&asker->second);
  return &asker->second;
}

void Questions::answer(std::uint64_t number, const mcp::Answer& answer) {
  if (const auto question = open_.extract(number)) question.mapped()(answer);
}

std::unique_ptr<mcp::OpenQuestion> Questions::Asker::ask(std::string_view method, json::View params,
                                                         mcp::OnAnswer answered) {
  const std::uint64_t number = ++questions_.last_number_;
  questions_.open_.emplace(number, std::move(answered));
  auto open = std::make_unique<Open>(questions_, number);
  auto state = std::make_shared<v1::Access::QuestionState>();
  state->mailbox = questions_.mailbox_;
  state->number = number;
  state->server = server_.name();
  state->method = method;
  state->params = params ? params.text() : "{}";
  state->withdrawn = open->token();
  questions_.callbacks_.add([&handler = questions_.handler_, state = std::move(state)] {
    handler(v1::Access::question(state));
  });
  return open;
}

}  // namespace mcpkeep::library
