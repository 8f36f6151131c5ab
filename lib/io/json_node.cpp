#include "io/json_node.hpp"

#include "io/text.hpp"
#include "model/format.hpp"

#include <bench/error.hpp>

#include <nlohmann/json.hpp>

#include <cmath>

namespace bench::detail {
namespace {

using nlohmann::json;

/// The parser has no limit of its own, and its callbacks take quadratic time on long arrays.
void check_depth(std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted) {
      if (c == '\\') ++i;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if ((c == '[' || c == '{') && ++depth > max_json_depth) {
      throw usage_error{format("nested deeper than the limit of {} levels", max_json_depth)};
    }
  }
}

/// The library's message without its error number, or the whole of a long token.
std::string cause_of(const json::exception& e) {
  constexpr std::size_t longest = 200;
  const std::string_view what = e.what();
  return printable(what.substr(what.find("] ") + 2, longest));
}

json parse(std::string_view text) {
  if (text.find_first_not_of(" \t\r\n\xEF\xBB\xBF") == std::string_view::npos) {
    throw usage_error{"empty, where JSON was expected"};
  }
  check_depth(text);
  try {
    return json::parse(text.begin(), text.end());
  } catch (const json::parse_error& e) {
    if (e.byte > text.size()) throw usage_error{"truncated: the JSON ends before it is complete"};
    throw usage_error{"not valid JSON in UTF-8: " + cause_of(e)};
  } catch (const json::exception& e) {
    throw usage_error{"not usable JSON: " + cause_of(e)};
  }
}

/// Nodes do not carry their paths, since only an error needs one.
// NOLINTNEXTLINE(misc-no-recursion): bounded by max_json_depth
std::optional<std::string> path_to(const json& from, const json* target) {
  if (&from == target) return "";
  if (!from.is_structured()) return std::nullopt;
  for (const auto& item : from.items()) {
    if (const auto rest = path_to(item.value(), target)) {
      return (from.is_array() ? '[' + item.key() + ']' : '.' + item.key()) + *rest;
    }
  }
  return std::nullopt;
}

}  // namespace

json_tree::json_tree(std::string_view text) : root_{std::make_shared<const json>(parse(text))} {}

void json_node::fail(const std::string& cause) const {
  std::string path = path_to(*root_, self_).value_or("");
  if (!path.empty() && path.front() == '.') path.erase(0, 1);
  throw usage_error{printable(path.empty() ? cause : path + ": " + cause)};
}

void json_node::expect(bool holds, const char* wanted) const {
  if (holds) return;
  const bool brief = self_->is_primitive() && !self_->is_string();
  fail(format("expected {}, found {}", wanted,
              brief       ? self_->dump()
              : is_text() ? "text"
                          : std::string{"an "} + self_->type_name()));
}

bool json_node::is_null() const { return self_->is_null(); }
bool json_node::is_text() const { return self_->is_string(); }
bool json_node::is_object() const { return self_->is_object(); }

json_node json_node::at(std::string_view key) const {
  if (const auto member = find(key)) return *member;
  fail(format("\"{}\" is missing", key));
}

std::optional<json_node> json_node::find(std::string_view key) const {
  expect(is_object(), "an object");
  const auto member = self_->find(key);
  if (member == self_->end() || member->is_null()) return std::nullopt;
  return json_node{*root_, *member};
}

std::vector<std::pair<std::string, json_node>> json_node::members() const {
  expect(is_object(), "an object");
  std::vector<std::pair<std::string, json_node>> list;
  for (const auto& [key, member] : self_->get_ref<const json::object_t&>()) {
    list.emplace_back(key, json_node{*root_, member});
  }
  return list;
}

std::vector<json_node> json_node::elements() const {
  expect(self_->is_array(), "an array");
  std::vector<json_node> list;
  list.reserve(self_->size());
  for (const auto& element : self_->get_ref<const json::array_t&>()) {
    list.emplace_back(*root_, element);
  }
  return list;
}

const std::string& json_node::text() const {
  expect(is_text(), "text");
  return self_->get_ref<const std::string&>();
}

bool json_node::boolean() const {
  expect(self_->is_boolean(), "true or false");
  return self_->get<bool>();
}

double json_node::number() const {
  expect(self_->is_number(), "a number");
  return self_->get<double>();
}

value json_node::scalar() const {
  if (is_text()) return text();
  expect(self_->is_number(), "a number or text");
  if (self_->is_number_unsigned()) return self_->get<std::uint64_t>();
  if (self_->is_number_integer()) return self_->get<std::int64_t>();
  const double real = number();
  if (std::abs(real) < 0x1p53 && real == std::trunc(real)) return static_cast<std::int64_t>(real);
  return real;
}

std::uint64_t json_node::whole_up_to(std::uint64_t limit) const {
  const double real = number();
  expect(real >= 0 && real <= 0x1p64 && real == std::trunc(real), "a whole number from 0 up");
  std::uint64_t whole = std::numeric_limits<std::uint64_t>::max();  // which jq rounds to 2^64
  if (self_->is_number_unsigned() || real < 0x1p64) whole = self_->get<std::uint64_t>();
  if (whole > limit) fail(format("{} is too large", whole));
  return whole;
}

std::string valid_utf8(std::string_view text) {
  const auto quoted = json(text).dump(-1, ' ', false, json::error_handler_t::replace);
  return json::parse(quoted.begin(), quoted.end()).get<std::string>();
}

}  // namespace bench::detail
