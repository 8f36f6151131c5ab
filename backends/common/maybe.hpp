#pragma once

#include <bench/error.hpp>

#include <memory>
#include <string>

namespace bench::detail {

/// A facility that the library can do without, or the reason that it must.
template <class T>
struct maybe {
  std::shared_ptr<T> value;
  std::string cause;

  template <class... Args>
  static maybe make(Args&&... args) {
    try {
      return {std::make_shared<T>(std::forward<Args>(args)...), {}};
    } catch (const error& e) {
      return {nullptr, e.what()};
    }
  }
};

}  // namespace bench::detail
