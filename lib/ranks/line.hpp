#pragma once

#include <bench/ranks.hpp>

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

namespace bench::detail {

/// A message between two ranks: its kind, a plain value, and any text. The ranks run one build of
/// the library, so a value travels as its bytes.
class letter {
 public:
  enum class kind : char {
    // From rank 0:
    order,    ///< a step, and a backend's name
    go,       ///< the instant at which to start, on the receiver's clock
    clock,    ///< a question, and its answer
    finish,   ///< a case's results
    request,  ///< a topic and its text, as a supervisor asks them of a worker
    quit,     ///< the program's exit status
    // To rank 0:
    report,
    failure,  ///< a rejection
    ready,    ///< It waits for `go`.
  };

  template <class T = char>
  explicit letter(kind is, const T& value = {}, std::string_view text = {}) {
    static_assert(std::is_trivially_copyable_v<T>);
    bytes_.push_back(static_cast<char>(is));
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value).append(text);
  }
  explicit letter(std::string bytes) : bytes_{std::move(bytes)} {}

  [[nodiscard]] bool is(kind wanted) const { return bytes_.at(0) == static_cast<char>(wanted); }
  template <class T = char>
  [[nodiscard]] std::pair<T, std::string> open() const {
    std::pair<T, std::string> content{{}, bytes_.substr(1 + sizeof(T))};
    std::memcpy(&content.first, &bytes_[1], sizeof(T));
    return content;
  }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

/// Letters over a transport. If a rank is lost or does not answer, this frees the others, and from
/// then on throws a `failure` with the cause `rank`.
class line {
 public:
  explicit line(transport& carrier)
      : carrier_{carrier}, rank_{carrier.rank()}, size_{carrier.size()} {}

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  std::size_t collectives() { return carrier_.collectives(); }

  void send(int to, const letter& sent);
  void send_to_followers(const letter& sent);
  letter receive(int from);

  /// A rank has failed, so the others may be waiting for it in a collective. Until the next call,
  /// `receive` is soon to give up, and then names this as the cause. `took` is how long it had been
  /// at its step.
  void suspect(std::string failure, seconds took);
  void trust() { failure_.clear(); }
  [[noreturn]] void give_up(const std::string& why);

 private:
  template <class Action>
  auto carry(Action action);

  transport& carrier_;
  int rank_;
  int size_;
  std::string failure_;
  seconds grace_{};
  std::string broken_;
};

}  // namespace bench::detail
