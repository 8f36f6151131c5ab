#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace bench::detail {

template <class Range, class T>
bool contains(const Range& items, const T& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

template <class T>
void add_once(std::vector<T>& items, const T& item) {
  if (!contains(items, item)) items.push_back(item);
}

template <class T, class Predicate>
void remove_where(std::vector<T>& items, Predicate unwanted) {
  items.erase(std::remove_if(items.begin(), items.end(), unwanted), items.end());
}

/// A vector of what a function gives for each item, or of one member of each.
template <class Range, class F>
auto mapped(const Range& items, F f) {
  std::vector<std::decay_t<decltype(std::invoke(f, *items.begin()))>> all;
  all.reserve(items.size());
  for (const auto& item : items) all.push_back(std::invoke(f, item));
  return all;
}

/// A map from text that keeps its keys in the order of their first use.
template <class T>
class grouping {
 public:
  /// The reference lasts until the next new key.
  T& operator[](const std::string& key) {
    const auto [place, fresh] = index_.try_emplace(key, groups_.size());
    if (fresh) groups_.emplace_back(key, T{});
    return groups_[place->second].second;
  }

  [[nodiscard]] auto begin() const { return groups_.begin(); }
  [[nodiscard]] auto end() const { return groups_.end(); }
  [[nodiscard]] std::size_t size() const { return groups_.size(); }

 private:
  std::unordered_map<std::string, std::size_t> index_;
  std::vector<std::pair<std::string, T>> groups_;
};

}  // namespace bench::detail
