#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace bench::detail {

template <class T>
void add_once(std::vector<T>& items, const T& item) {
  if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(item);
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
