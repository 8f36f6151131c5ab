#include "io/json_reader.hpp"

#include "io/fields.hpp"
#include "io/json.hpp"
#include "model/containers.hpp"
#include "model/format.hpp"
#include "model/identity.hpp"
#include "model/names.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <limits>
#include <type_traits>

namespace bench::detail {
namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

/// An object's keys have no order, so the axes take theirs from the id.
void order_axes(result& r) {
  std::vector<std::pair<std::size_t, std::size_t>> places;  // in the id, and in `r.axes`
  for (const auto& axis : r.axes) {
    const auto text = '/' + axis.name + '=' + axis.value.text() + '/';
    places.emplace_back(r.id.find(text, r.benchmark.size()), places.size());
  }
  std::sort(places.begin(), places.end());
  r.axes = mapped(places, [&](const auto& place) { return std::move(r.axes[place.second]); });
}

/// Once an object's fields are read, `complete` fills in what follows from them and checks them.
template <class T>
void complete(const json_node& /*node*/, T& /*object*/) {}

void complete(const json_node& node, metric& m) {
  if (!node.find("value")) m.value = unknown;
}

void complete(const json_node& node, timing& t) {
  if (t.estimate <= 0) node.at("estimate").fail("a time must be above zero");
  for (const auto& [key, figure] : {std::pair{"median", &t.median}, std::pair{"mean", &t.mean},
                                    std::pair{"min", &t.min}, std::pair{"max", &t.max}}) {
    if (!node.find(key)) *figure = unknown;
  }
}

void complete(const json_node& node, shard_info& shard) {
  if (shard.index >= shard.count) node.fail("the index must be below the count");
}

void complete(const json_node& node, merged_shards& shards) {
  for (const std::size_t index : shards.indices) {
    if (index >= shards.count) node.fail("each index must be below the count");
  }
}

void complete(const json_node& node, result& r) {
  if (r.id.empty()) r.id = result_id(r);
  order_axes(r);
  if (r.status != status::ok) r.time_ns.reset();
  if (!r.time_ns) r.limit.reset();
  if (r.busy_ns && !(r.busy_ns->estimate > 0)) node.at("busy_ns").fail("a time must be above zero");
  if (r.limit && !node.at("limit").find("share")) {
    r.limit->share = r.limit->time_ns / r.time_ns->estimate;
  }
  if (!node.find("sample_count")) r.sample_count = r.samples_ns.size();
  if (r.samples_sm_clock_mhz.size() != r.samples_ns.size()) r.samples_sm_clock_mhz.clear();
}

/// A class, so that the overloads see each other whatever their order.
struct decoder {
  static void read(const json_node& node, bool& flag) { flag = node.boolean(); }
  static void read(const json_node& node, std::string& text) { text = node.text(); }
  static void read(const json_node& node, double& number) {
    number = node.is<std::nullptr_t>() ? unknown : node.number();
  }

  static void read(const json_node& node, std::array<int, 3>& extent) {
    const auto elements = node.elements();
    if (elements.size() != extent.size()) node.fail("expected three numbers");
    for (std::size_t i = 0; i < extent.size(); ++i) read(elements[i], extent.at(i));
  }

  static void read(const json_node& node, std::map<std::string, std::string>& tags) {
    for (const auto& [key, member] : node.members()) tags[key] = member.scalar().text();
  }

  static void read(const json_node& node, std::map<std::string, double>& figures) {
    for (const auto& [key, member] : node.members()) read(member, figures[key]);
  }

  static void read(const json_node& node, std::vector<axis_value>& axes) {
    for (const auto& [key, member] : node.members()) axes.push_back({key, member.scalar()});
  }

  template <class Period>
  static void read(const json_node& node, std::chrono::duration<double, Period>& time) {
    time = std::chrono::duration<double, Period>{node.number()};
  }

  template <class T>
  static void read(const json_node& node, std::optional<T>& maybe) {
    read(node, maybe.emplace());
  }

  template <class T>
  static void read(const json_node& node, std::vector<T>& list) {
    const auto elements = node.elements();
    list.clear();
    if constexpr (std::is_arithmetic_v<T>) list.reserve(elements.size());
    for (const auto& element : elements) read(element, list.emplace_back());
  }

  /// A later release may have more values of these, and its files must still open.
  static void read(const json_node& node, std::optional<failure_cause>& cause) {
    cause = value_named<failure_cause>(node.text());
  }
  static void read(const json_node& node, std::optional<arithmetic>& kind) {
    kind = value_named<arithmetic>(node.text());
  }

  template <class T>
  static void read(const json_node& node, T& target) {
    if constexpr (std::is_integral_v<T>) {
      target = node.whole<T>();
    } else if constexpr (std::is_enum_v<T>) {
      const auto named = value_named<T>(node.text());
      if (!named)
        node.fail(format("\"{}\" is not one of {}", node.text(), joined(names_of(target))));
      target = *named;
    } else {
      each_field<T>([&](const char* key, auto member, field_rule rule = {}) {
        const auto field = rule == field_rule::required ? node.at(key) : node.find(key);
        if (field) read(*field, target.*member);
      });
      complete(node, target);
    }
  }
};

template <class T>
T parse_line(std::string_view line) {
  T target;
  decoder::read(json_tree{line}.root(), target);
  return target;
}

bool is_libbench(const json_node& root) {
  const auto name = root.is<json_entry::object>() ? root.find("format") : std::nullopt;
  return name && name->is<std::string>() && name->text() == format_name;
}

void check_version(const json_node& root) {
  const auto version = root.at("format_version");
  if (version.number() > format_version) {
    root.fail(format("format version {} is newer than this program reads ({}); upgrade it",
                     version.number(), format_version));
  }
  if (version.number() != format_version) version.fail("no such version");
}

std::optional<document> read_any_format(std::istream& text, const foreign_reader& read_foreign) {
  document doc;
  // A foreign or newer format explains a bad result, and may be declared after it.
  std::exception_ptr bad_result;
  const auto add_result = [&](const json_node& node) {
    try {
      if (!bad_result) decoder::read(node, doc.results.emplace_back());
    } catch (const usage_error&) {
      bad_result = std::current_exception();
    }
  };
  const json_tree tree{text, {"results", add_result}};
  const json_node root = tree.root();
  if (!is_libbench(root)) return read_foreign ? read_foreign(root) : std::nullopt;

  check_version(root);
  decoder::read(root.at("run"), doc.run);
  if (const auto devices = root.find("devices")) decoder::read(*devices, doc.devices);
  (void)root.at("results").elements();  // it is empty by now, but must be an array
  if (bad_result) std::rethrow_exception(bad_result);
  // Every release after 1.1 writes this key.
  if (!root.at("run").find("tuning_axes")) upgrade_from_1_1(doc);
  return doc;
}

}  // namespace

document read_document(const std::string& name, std::istream& text,
                       const foreign_reader& read_foreign) {
  try {
    if (auto doc = read_any_format(text, read_foreign)) return std::move(*doc);
  } catch (const usage_error& e) {
    throw usage_error{name + ": " + e.what()};
  } catch (const std::ios_base::failure& e) {
    throw usage_error{name + ": " + e.code().message()};
  }
  throw foreign_format{name + R"(: not a libbench result file: it lacks "format": "libbench")"};
}

document load_document(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  if (!file) throw usage_error{path + ": " + std::generic_category().message(errno)};
  return read_document(path, file);
}

result parse_result(std::string_view line) { return parse_line<result>(line); }

std::vector<device_info> parse_devices(std::string_view line) {
  return parse_line<std::vector<device_info>>(line);
}

software_versions parse_versions(std::string_view line) {
  return parse_line<software_versions>(line);
}

}  // namespace bench::detail
