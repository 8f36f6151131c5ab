#pragma once

#include <string>
#include <vector>

namespace bench::detail {

/// A library loaded at run time, for good: the driver's libraries keep threads and callbacks.
class shared_library {
 public:
  /// Loads the first candidate that loads, or only the file named by the environment variable
  /// `override`, if that is set. Throws `error` otherwise.
  shared_library(const std::string& title, const char* override,
                 std::vector<std::string> candidates);

  /// Null if the library has no such function.
  template <class Function>
  [[nodiscard]] Function* find(const char* name) const noexcept {
    return reinterpret_cast<Function*>(address_of(name));
  }

  /// The file that was loaded.
  [[nodiscard]] std::string path() const;

 private:
  [[nodiscard]] void* address_of(const char* name) const noexcept;

  void* handle_ = nullptr;
};

}  // namespace bench::detail
