#pragma once

#include <bench/value.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <istream>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace bench::detail {

inline constexpr std::size_t max_json_depth = 64;

/// One value of parsed JSON. A tree is a vector of these in the order of the text, so an array or
/// object is followed directly by all that it contains. That needs few allocations: with nlohmann's
/// own tree, `benchctl history` takes 60% longer.
struct json_entry {
  struct array {};
  struct object {};

  std::variant<std::nullptr_t, bool, std::int64_t, std::uint64_t, double, std::string, array,
               object>
      content;
  std::string key;              ///< in the object that holds it
  std::size_t position = 0;     ///< in the array that holds it
  std::size_t from_parent = 0;  ///< how many entries back its array or object is; 0 for the root
  std::size_t extent = 1;       ///< how many entries it fills, with all that it contains
};

/// A view of one value in parsed JSON. Asked for what it is not, it throws a `usage_error` that
/// says where it stands: "results[3].status: expected text, found a number".
class json_node {
 public:
  explicit json_node(const json_entry& self) : self_{&self} {}

  template <class T>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<T>(self_->content);
  }

  /// A member that must be there.
  [[nodiscard]] json_node at(std::string_view key) const;
  /// A member that may be absent, or null. Of two with one key, the last counts.
  [[nodiscard]] std::optional<json_node> find(std::string_view key) const;
  /// Sorted by key.
  [[nodiscard]] std::vector<std::pair<std::string, json_node>> members() const;
  [[nodiscard]] std::vector<json_node> elements() const;

  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] double number() const;
  /// Text or a number; a whole number is an integer however it is spelled.
  [[nodiscard]] value scalar() const;

  /// A whole number, not negative, however it is spelled.
  template <class T>
  [[nodiscard]] T whole() const {
    return static_cast<T>(whole_up_to(static_cast<std::uint64_t>(std::numeric_limits<T>::max())));
  }

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  void expect(bool holds, const char* wanted) const;
  [[nodiscard]] std::uint64_t whole_up_to(std::uint64_t limit) const;

  const json_entry* self_;
};

/// An array in the top-level object that may be too long to hold. Each element is passed to `take`
/// as soon as it is parsed, and is then dropped, so the array is empty in the finished tree.
struct streamed_array {
  std::string_view key;
  std::function<void(const json_node&)> take;
};

/// Owns parsed JSON.
class json_tree {
 public:
  /// Throws `usage_error` for text that is empty, cut short, malformed or nested too deeply.
  explicit json_tree(std::istream& text, const streamed_array& streamed = {});
  explicit json_tree(std::string_view text);

  [[nodiscard]] json_node root() const { return json_node{entries_.front()}; }

 private:
  std::vector<json_entry> entries_;
};

}  // namespace bench::detail
