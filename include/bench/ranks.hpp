#pragma once

#include <bench/detail/macros.hpp>
#include <bench/sampling.hpp>

#include <cstddef>
#include <optional>
#include <string>

namespace bench {

/// Carries messages, in order, between rank 0 and each other rank. <bench/mpi.hpp> has one.
/// Its members throw if a rank has been lost.
class transport {
 public:
  virtual ~transport() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// This rank's place among those on its machine. A program picks the rank's GPU by it.
  [[nodiscard]] virtual int local_rank() const = 0;

  /// May wait for the last message to that rank to be received, but not for this one.
  virtual void send(int to, const std::string& message) = 0;
  /// Returns nothing if no message comes in that time.
  virtual std::optional<std::string> receive(int from, seconds patience) = 0;
  /// How many collectives the program has begun on these ranks, if that is counted. After an
  /// exception, ranks that differ in it are aborted, since their next collective would be wrong.
  virtual std::size_t collectives() { return 0; }
  /// Frees any rank that waits in a collective which will never end, by ending all if need be.
  virtual void abort(const std::string& why) noexcept = 0;
};

/// While this lives, every measurement and program of this process is in step with the other
/// ranks', which must make the same ones.
class BENCH_DETAIL_EXPORT in_step {
 public:
  explicit in_step(transport& ranks);
  in_step(const in_step&) = delete;
  in_step& operator=(const in_step&) = delete;
  ~in_step();

 private:
  transport* outer_;
};

}  // namespace bench
