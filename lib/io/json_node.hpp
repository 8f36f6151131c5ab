#pragma once

#include <bench/value.hpp>

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace bench::detail {

inline constexpr int max_json_depth = 64;

/// A view of one value in parsed JSON. Asked for what it is not, it throws a `usage_error` that
/// says where it stands: "results[3].status: expected text, found a number".
class json_node {
 public:
  json_node(const nlohmann::json& root, const nlohmann::json& self) : root_{&root}, self_{&self} {}

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_text() const;
  [[nodiscard]] bool is_object() const;

  /// A member that must be there.
  [[nodiscard]] json_node at(std::string_view key) const;
  /// A member that may be absent, or null.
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

  const nlohmann::json* root_;
  const nlohmann::json* self_;
};

/// Owns parsed JSON.
class json_tree {
 public:
  /// Throws `usage_error` for text that is empty, cut short, malformed or nested too deeply.
  explicit json_tree(std::string_view text);

  [[nodiscard]] json_node root() const { return {*root_, *root_}; }

 private:
  std::shared_ptr<const nlohmann::json> root_;
};

}  // namespace bench::detail
