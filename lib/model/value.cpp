#include <bench/value.hpp>

#include "model/format.hpp"

namespace bench {

std::string value::text() const {
  if (kind_ == kind::text) return text_;
  return kind_ == kind::integer ? detail::format("{}", integer_) : detail::format("{}", floating_);
}

bool operator==(const value& a, const value& b) noexcept {
  using kind = value::kind;
  if (a.kind_ == kind::text || b.kind_ == kind::text) {
    return a.kind_ == b.kind_ && a.text_ == b.text_;
  }
  if (a.kind_ == kind::integer && b.kind_ == kind::integer) return a.integer_ == b.integer_;
  return a.floating_ == b.floating_;
}

}  // namespace bench
