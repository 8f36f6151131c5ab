#include "io/json_node.hpp"

#include "io/text.hpp"
#include "model/format.hpp"

#include <bench/error.hpp>

#include <cmath>
#include <map>

namespace bench::detail {
namespace {

template <class F>
void each_child(const json_entry& parent, F visit) {
  const json_entry* const end = &parent + parent.extent;
  for (const json_entry* child = &parent + 1; child != end; child += child->extent) visit(*child);
}

/// "results[3].status"
std::string path_to(const json_entry* entry) {
  std::string path;
  while (entry->from_parent != 0) {
    const json_entry* parent = entry - entry->from_parent;
    path.insert(0, json_node{*parent}.is<json_entry::array>() ? format("[{}]", entry->position)
                                                              : '.' + entry->key);
    entry = parent;
  }
  return path.rfind('.', 0) == 0 ? path.substr(1) : path;
}

/// How an error message names a value that was not expected.
struct description {
  std::string operator()(std::nullptr_t) const { return "null"; }
  std::string operator()(const std::string& /*text*/) const { return "text"; }
  std::string operator()(json_entry::array /*kind*/) const { return "an array"; }
  std::string operator()(json_entry::object /*kind*/) const { return "an object"; }
  template <class T>
  std::string operator()(T scalar) const {
    return format("{}", scalar);
  }
};

}  // namespace

void json_node::fail(const std::string& cause) const {
  const std::string path = path_to(self_);
  throw usage_error{printable(path.empty() ? cause : path + ": " + cause)};
}

void json_node::expect(bool holds, const char* wanted) const {
  if (!holds) fail(format("expected {}, found {}", wanted, visit(description{}, self_->content)));
}

json_node json_node::at(std::string_view key) const {
  if (const auto member = find(key)) return *member;
  fail(format("\"{}\" is missing", key));
}

std::optional<json_node> json_node::find(std::string_view key) const {
  expect(is<json_entry::object>(), "an object");
  std::optional<json_node> found;
  each_child(*self_, [&](const json_entry& member) {
    if (member.key == key) found.emplace(member);
  });
  return found && found->is<std::nullptr_t>() ? std::nullopt : found;
}

std::vector<std::pair<std::string, json_node>> json_node::members() const {
  expect(is<json_entry::object>(), "an object");
  std::map<std::string, json_node> sorted;
  each_child(*self_, [&](const json_entry& member) {
    sorted.insert_or_assign(member.key, json_node{member});
  });
  return {sorted.begin(), sorted.end()};
}

std::vector<json_node> json_node::elements() const {
  expect(is<json_entry::array>(), "an array");
  std::vector<json_node> list;
  each_child(*self_, [&](const json_entry& element) { list.emplace_back(element); });
  return list;
}

const std::string& json_node::text() const {
  expect(is<std::string>(), "text");
  return std::get<std::string>(self_->content);
}

bool json_node::boolean() const {
  expect(is<bool>(), "true or false");
  return std::get<bool>(self_->content);
}

double json_node::number() const {
  if (const auto* n = std::get_if<std::uint64_t>(&self_->content)) return static_cast<double>(*n);
  if (const auto* n = std::get_if<std::int64_t>(&self_->content)) return static_cast<double>(*n);
  expect(is<double>(), "a number");
  return std::get<double>(self_->content);
}

value json_node::scalar() const {
  if (is<std::string>()) return text();
  if (const auto* n = std::get_if<std::uint64_t>(&self_->content)) return *n;
  if (const auto* n = std::get_if<std::int64_t>(&self_->content)) return *n;
  expect(is<double>(), "a number or text");
  const double real = number();
  if (std::abs(real) < 0x1p53 && real == std::trunc(real)) return static_cast<std::int64_t>(real);
  return real;
}

std::uint64_t json_node::whole_up_to(std::uint64_t limit) const {
  const double real = number();
  expect(real >= 0 && real <= 0x1p64 && real == std::trunc(real), "a whole number from 0 up");
  std::uint64_t whole = std::numeric_limits<std::uint64_t>::max();  // which jq rounds to 2^64
  if (real < 0x1p64) whole = static_cast<std::uint64_t>(real);
  if (const auto* exact = std::get_if<std::uint64_t>(&self_->content)) whole = *exact;
  if (whole > limit) fail(format("{} is too large", whole));
  return whole;
}

}  // namespace bench::detail
