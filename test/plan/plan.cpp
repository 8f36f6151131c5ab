#include "plan/plan.hpp"

#include "io/text.hpp"
#include "plan/registered.hpp"
#include "plan/registry.hpp"
#include "support/catch.hpp"

#include <bench/types.hpp>

#include <limits>
#include <map>

using namespace bench::detail;
using names = std::vector<std::string>;
using integers = std::vector<std::int64_t>;

namespace {

enum class color { red };
struct local {};

class named final : public bench::backend {
 public:
  explicit named(std::string name) : name_{std::move(name)} {}
  [[nodiscard]] std::string name() const override { return name_; }
  std::unique_ptr<bench::sampler> open(bench::workload& /*work*/) override { return nullptr; }

 private:
  std::string name_;
};

std::vector<plan_entry> everything() {
  std::vector<plan_entry> entries;
  for (const auto& d : this_runner().registered().benchmarks) entries.push_back(entry_for(d));
  return entries;
}

names cases_of(const plan& p) {
  names found;
  for (std::size_t i = 0; i < p.size(); ++i) found.push_back(p.name(i));
  return found;
}

}  // namespace

TEST_CASE_METHOD(empty_registry, "a lone string is one value") {
  add("f").axis("a", "fast").axis("b", std::string{"slow"}).axis("c", std::string_view{"xy"});
  CHECK(cases_of(plan{everything()}) == names{"f/a=fast/b=slow/c=xy"});
}

TEST_CASE_METHOD(empty_registry, "cases are the product of the axes, the last varying fastest") {
  add("f").axis("a", {1, 2}).axis("b", {"x", "y"});
  add("g");
  CHECK(cases_of(plan{everything()}) ==
        names{"f/a=1/b=x", "f/a=1/b=y", "f/a=2/b=x", "f/a=2/b=y", "g"});
}

TEST_CASE_METHOD(empty_registry, "zipped axes advance together, and may repeat a value") {
  auto b = add("f").axis("a", {1, 1}).axis("b", {0.5, 2}).axis("c", {3, 4}).axis("d", {5, 6});
  b.zip({"d", "c"}).zip({"c", "a"});
  validate(registered);
  CHECK(cases_of(plan{everything()}) == names{"f/a=1/b=0.5/c=3/d=5", "f/a=1/b=2/c=3/d=5",
                                              "f/a=1/b=0.5/c=4/d=6", "f/a=1/b=2/c=4/d=6"});
}

TEST_CASE_METHOD(empty_registry, "ranges include their end, and never overflow") {
  constexpr auto most = std::numeric_limits<std::int64_t>::max();
  CHECK(bench::range(2, 8, 3) == integers{2, 5, 8});
  CHECK(bench::range(3, 0, -2) == integers{3, 1});
  CHECK(bench::range(-most, most, most) == integers{-most, 0, most});
  CHECK(bench::powers_of_two(0, 62, 31) == integers{1, 1LL << 31, 1LL << 62});
}

TEST_CASE_METHOD(empty_registry, "a mistake in registering is reported later, by name") {
  using bench::benchmark;
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  const std::map<std::string, void (*)(benchmark)> mistakes{
      {"'f': the name is registered twice", [](benchmark) { add("f"); }},
      {"the name is empty", [](benchmark b) { b.name(""); }},
      {"'n' is declared twice", [](benchmark b) { b.axis("n", {1}).axis("n", {2}); }},
      {"n=1 is listed twice",
       [](benchmark b) {
         b.axis("n", {1, 2, 1.0});
       }},
      {"'n' has no values", [](benchmark b) { b.axis("n", integers{}); }},
      {"mixes text and numbers",
       [](benchmark b) {
         b.axis("n", {1, "x"});
       }},
      {"not finite", [](benchmark b) { b.axis("n", {nan}); }},
      {"reserved", [](benchmark b) { b.axis("variant", {1}); }},
      {"differ in length",
       [](benchmark b) {
         b.axis("a", {1}).axis("b", {1, 2}).zip({"a", "b"});
       }},
      {"zip: unknown axis 'c'",
       [](benchmark b) {
         b.axis("a", {1}).zip({"c", "a"});
       }},
      {"fixed: unknown axis", [](benchmark b) { b.fixed("T"); }},
      {"range(1, 2, 0): the stride", [](benchmark b) { b.axis("n", bench::range(1, 2, 0)); }},
      {"never leads from 2 to 1", [](benchmark b) { b.axis("n", bench::range(2, 1)); }},
      {"more than 1,000,000", [](benchmark b) { b.axis("n", bench::range(0, 1LL << 60)); }},
      {"exponent 63", [](benchmark b) { b.axis("n", bench::powers_of_two(60, 70)); }},
      {"precision must be", [](benchmark b) { b.precision(nan); }},
      {"timeout must be", [](benchmark b) { b.timeout(bench::seconds{0}); }},
      {"warm_up must be zero or", [](benchmark b) { b.warm_up(bench::seconds{-1}); }},
      {"samples must be a positive number, not -1", [](benchmark b) { b.samples(~0UL); }},
      {"null pointer", [](benchmark) { bench::add_backend(nullptr); }},
  };
  for (const auto& [message, make] : mistakes) {
    this_runner().clear_registry();
    make(add("f"));
    CHECK_THAT(refusal([&] { validate(registered); }), ContainsSubstring(message));
  }
}

TEST_CASE_METHOD(empty_registry, "an empty program blames the linker") {
  CHECK_THROWS_WITH(validate(registered), ContainsSubstring("--whole-archive"));
}

TEST_CASE_METHOD(empty_registry, "two cases never share an id") {
  SECTION("across benchmarks") {
    add("f").axis("n", {1});
    add("f/n=1");
  }
  SECTION("within one") { add("f").axis("a", {"x", "x/b=y"}).axis("b", {"y/b=z", "z"}); }
  SECTION("with a variant") { add("f/variant=new"); }
  CHECK_THAT(refusal([] { plan{everything()}; }), ContainsSubstring("'f/"));
}

TEST_CASE_METHOD(empty_registry, "a huge product is counted, not expanded") {
  auto b = add("f");
  for (int i = 0; i < 8; ++i) b.axis("a" + std::to_string(i), bench::range(1, 1024));
  CHECK_THAT(refusal([] { plan{everything()}; }), ContainsSubstring("1.20892581961463e+24 cases"));
}

TEST_CASE_METHOD(empty_registry, "the digest follows cases and settings, not shards or devices") {
  add("f").axis("n", {1, 2, 3});
  const std::string digest = plan{everything()}.digest();
  auto entries = everything();
  entries[0].devices.ids = {1};
  CHECK(plan{entries, {}, {1, 2}}.digest() == digest);
  CHECK(plan{entries, [](auto&, auto& name) { return name != "f/n=2"; }}.digest() != digest);
  entries[0].settings.flush = bench::flush_mode::none;
  CHECK(plan{entries}.digest() != digest);
}

TEST_CASE_METHOD(empty_registry, "backends are found in any case, and users' among them") {
  machine& m = this_machine();
  bench::add_backend(std::make_unique<named>("Mine"));
  CHECK(find_backend(m, registered, "mINE").name() == "Mine");
  CHECK(find_backend(m, registered, "Graph-Replay").name() == "graph");
  CHECK_THAT(refusal([&] { find_backend(m, registered, "cupit"); }),
             ContainsSubstring("mean 'cupti'"));

  const std::string bad = GENERATE("COLD", "mine", "all", "a,b", "");
  bench::add_backend(std::make_unique<named>(bad));
  CHECK_THAT(refusal([&] { find_backend(m, registered, "cold"); }),
             ContainsSubstring("backend '" + bad + "'"));
}

TEST_CASE("the nearest name is a completion or else the closest spelling") {
  const names choices{"copy_512", "spin", "reduce_16"};
  CHECK_THAT(unknown_name("x", "red", choices), ContainsSubstring("mean 'reduce_16'"));
  CHECK_THAT(unknown_name("x", "COPY512", choices), ContainsSubstring("mean 'copy_512'"));
}

TEST_CASE("types and enumerators have readable names") {
  CHECK(bench::type_name<unsigned long>::get().text() == "unsigned long");
  CHECK(bench::type_name<std::pair<local, std::string>>::get().text() ==
        "std::pair<local, std::string>");
  CHECK(bench::type_name<std::integral_constant<color, color::red>>::get().text() == "red");
  for (const char* signature :
       {"const char* bench::detail::signature() [with auto V = {anonymous}::color::red]",
        "const char *bench::detail::signature() [V = (anonymous namespace)::color::red]",
        "const char *bench::detail::signature() [with auto V = box<int>::red; T = a::b]",
        "const char* bench::detail::signature() [with auto V = red]"}) {
    CHECK(enumerator_name(signature) == "red");
  }
  CHECK(enumerator_name("const char* signature() [with auto V = (ns::color)-7]") == "-7");
}
