#include "case/shared_values.hpp"

#include <algorithm>
#include <utility>

namespace bench::detail {
namespace {

bool includes(const std::vector<axis_value>& all, const std::vector<axis_value>& some) {
  return std::all_of(some.begin(), some.end(), [&](const axis_value& wanted) {
    return std::any_of(all.begin(), all.end(), [&](const axis_value& axis) {
      return axis.name == wanted.name && axis.value == wanted.value;
    });
  });
}

}  // namespace

/// Newest first, as with locals, because a value may refer to an earlier one.
template <class Predicate>
void shared_values::destroy_if(Predicate unwanted) {
  for (auto e = entries_.end(); e != entries_.begin();) {
    if (unwanted(*--e)) e = entries_.erase(e);
  }
}

shared_values::~shared_values() {
  destroy_if([](const entry&) { return true; });
}

void shared_values::begin_case(const std::vector<axis_value>& axes, std::string instance) {
  destroy_if([&](const entry& e) { return !includes(axes, e.axes); });
  for (entry& e : entries_) e.in_use = false;
  instance_ = std::move(instance);
}

void* shared_values::find_or_make(const void* place, std::vector<axis_value> axes,
                                  const function<owner()>& make) {
  for (entry& e : entries_) {
    if (e.in_use || e.place != place || !includes(axes, e.axes) || !includes(e.axes, axes))
      continue;
    e.in_use = true;
    e.instance = instance_;
    return e.object.get();
  }
  // Each instance of a function template has places of its own, so nothing else would free these.
  destroy_if([&](const entry& e) { return e.instance != instance_; });

  ++makers_;
  const std::shared_ptr<void> at_end{nullptr, [this](void*) { --makers_; }};
  owner made = make();
  entries_.push_back({place, std::move(axes), std::move(made), instance_, true});
  return entries_.back().object.get();
}

void shared_values::abandon() {
  for (entry& e : entries_) [[maybe_unused]] const void* const leaked = e.object.release();
  entries_.clear();
}

}  // namespace bench::detail
