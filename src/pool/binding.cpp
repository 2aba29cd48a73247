#include "pool/binding.hpp"

#include "pool/instance.hpp"

namespace mcpkeep::pool {

Binding::~Binding() {
  if (instance_ != nullptr) instance_->router().remove(*this);
}

void Binding::unassign() {
  if (instance_ != nullptr) instance_->router().remove_with_calls_open(*this);
}

std::weak_ptr<Binding*> Binding::weak_reference() {
  if (!self_) self_ = std::make_shared<Binding*>(this);
  return self_;
}

void Binding::on_assigned(Instance* instance) {
  instance_ = instance;
  on_process_gone();
}

void Binding::on_process_gone() {
  use_ = Use::none;
  is_sticky_ = false;
}

}  // namespace mcpkeep::pool
