#pragma once

#include <functional>
#include <string_view>
#include <utility>

namespace bench::detail {

/// Gives a text a piece at a time, and then an empty piece. A piece lasts until the next call.
using text_source = std::function<std::string_view()>;

/// A source for text that is already in memory, and outlives the source.
inline text_source source_of(std::string_view text) {
  return [text]() mutable { return std::exchange(text, {}); };
}

}  // namespace bench::detail
