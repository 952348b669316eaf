#pragma once

namespace wakeline::python {

/// Selects a card for the calling thread, and puts back the caller's own choice at its end. With the host it does
/// nothing. Throws std::runtime_error, with the cause, if this build cannot use the card.
class CardScope {
 public:
  explicit CardScope(int card);
  ~CardScope();
  CardScope(const CardScope&) = delete;
  CardScope& operator=(const CardScope&) = delete;

 private:
  int card_;
  int before_;
};

}  // namespace wakeline::python
