#pragma once

#include <bench/detail/function.hpp>
#include <bench/result.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace bench::detail {

/// The values that `state::shared` keeps for one benchmark on one device.
class shared_values {
 public:
  using owner = std::unique_ptr<void, void (*)(void*)>;

  shared_values() = default;
  shared_values(const shared_values&) = delete;
  shared_values& operator=(const shared_values&) = delete;
  ~shared_values();

  /// Destroys the values that depend on an axis which has changed. `instance` tells apart the
  /// functions of a benchmark that has type axes.
  void begin_case(const std::vector<axis_value>& axes, std::string instance);

  /// The value that was made at this place in the code for these axes, or else a new one. A place
  /// that one case passes several times has a value for each time.
  void* find_or_make(const void* place, std::vector<axis_value> axes,
                     const function<owner()>& make);

  [[nodiscard]] bool making() const { return makers_ != 0; }
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  /// Forgets the values without destroying them, since destructors may abort on a lost device.
  void abandon();

 private:
  struct entry {
    const void* place;
    std::vector<axis_value> axes;
    owner object;
    std::string instance;  ///< of the last case that asked for it
    bool in_use;           ///< by the present case
  };

  template <class Predicate>
  void destroy_if(Predicate unwanted);

  std::vector<entry> entries_;  ///< oldest first
  std::string instance_;
  std::size_t makers_ = 0;
};

}  // namespace bench::detail
