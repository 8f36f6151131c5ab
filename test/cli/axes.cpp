#include "axis_properties.hpp"
#include "cli/numbers.hpp"
#include "plan/registered.hpp"
#include "support/catch.hpp"

#include <array>
#include <random>

using namespace bench::detail;

namespace {

const axis_definition whole{"n", {1}};
const axis_definition real{"n", {1, 0.5}};
const axis_definition words{"n", {"a", "x<y, z"}};
const axis_definition types{"n", {"float", "std::pair<int, float>"}, true};

/// The values joined by '|', or why there are none.
std::string read(const axis_definition& axis, const std::string& spec) {
  std::string joined;
  const std::string why = refusal([&] {
    const auto values = values_for(parse_axis_spec(spec), axis);
    for (std::size_t i = 0; i < values.size; ++i) joined += '|' + values.at(i).text();
  });
  return joined.empty() ? why : joined.substr(1);
}

}  // namespace

TEST_CASE("integer axes take lists, ranges, powers and suffixes") {
  CHECK(read(whole, "n=5") == "5");
  CHECK(read(whole, "n=1,2") == "1|2");
  CHECK(read(whole, " n = [ 1, +2 , -3 ] ") == "1|2|-3");
  CHECK(read(whole, "n=[2:10:4]") == "2|6|10");
  CHECK(read(whole, "n=[3 : 1 : -1]") == "3|2|1");
  CHECK(read(whole, "n=1Ki:2Ki:512") == "1024|1536|2048");
  CHECK(read(whole, "n[pow2]=[4:6]") == "16|32|64");
  CHECK(read(whole, "n [ pow2 ]=0,62") == "1|4611686018427387904");
  CHECK(read(whole, "n=1e6,64Mi,1.5Ki,1.1k,0x1e,010,2.0,100e-2") ==
        "1000000|67108864|1536|1100|30|10|2|1");
  CHECK(read(whole, "n=9223372036854775807,-9223372036854775808,9.007199254740993e15") ==
        "9223372036854775807|-9223372036854775808|9007199254740993");
}

TEST_CASE("floating ranges land on the decimals that were meant") {
  CHECK(read(real, "n=[.5:1:.1]") == "0.5|0.6|0.7|0.8|0.9|1");
  CHECK(read(real, "n=[-0.3:0.1:0.1]") == "-0.3|-0.2|-0.1|0|0.1");
  CHECK(read(real, "n=[1e-20:3e-20:1e-20]") == "1e-20|2e-20|3e-20");
  CHECK(read(real, "n=2,1e-3,0.5Ki,-0") == "2|0.001|512|0");
}

TEST_CASE("text keeps its commas inside brackets and quotes") {
  CHECK(read(words, "n=[a, b c,1:2]") == "a|b c|1:2");
  CHECK(read(words, R"(n="a,b",f(1,2),"",k=v)") == "a,b|f(1,2)||k=v");
  CHECK(read(words, "n=x<y, z") == "x<y, z");
  CHECK(read(types, "n=[std::pair<int,float>,float]") == "std::pair<int, float>|float");
}

TEST_CASE("bad values are refused with the reason") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"n", "NAME=VALUES"},
      {"=1", "NAME=VALUES"},
      {"n=", "missing"},
      {"n=[]", "missing"},
      {"n=1,,2", "missing"},
      {"n=[1,2", "not closed"},
      {"n=[1,2]x", "not a number"},
      {"n=12abc", "'12abc' is not a number"},
      {"n=1 2", "not a number"},
      {"n=1e", "not a number"},
      {"n=1.5", "not a whole number"},
      {"n=9007199254740993.0000000000001", "not a whole number"},
      {"n=9223372036854775808", "overflows"},
      {"n=1e19", "overflows"},
      {"n=8388608Ti", "overflows"},
      {"n=1e99999999999999999999", "overflows"},
      {"n=[1:5:0]", "stride is zero"},
      {"n=[5:1]", "never leads"},
      {"n=[1:2:3:4]", "a range is"},
      {"n=[0:1e6]", "more than 1,000,000"},
      {"n[pow2]=63", "exponent 63"},
      {"n[pow2]=-1", "exponent -1"}};
  for (const auto& [spec, reason] : cases) CHECK_THAT(read(whole, spec), ContainsSubstring(reason));

  CHECK_THAT(read(real, "n=nan"), ContainsSubstring("not a number"));
  CHECK_THAT(read(real, "n=1e999"), ContainsSubstring("out of range"));
  CHECK_THAT(read(real, "n=[0:1:0]"), ContainsSubstring("stride is zero"));
  CHECK_THAT(read(real, "n=[0:1:1e-300]"), ContainsSubstring("more than 1,000,000"));
  CHECK_THAT(read(words, "n[pow2]=2"), ContainsSubstring("numbers"));
  CHECK_THAT(read(types, "n=flaot"), ContainsSubstring("did you mean 'float'"));
}

TEST_CASE("a range is what a loop would give") {
  std::mt19937 random{1};
  std::uniform_int_distribution<int> small{-40, 40};
  for (int trial = 0; trial < 500; ++trial) {
    const int first = small(random);
    const int last = small(random);
    const int step = (1 + std::abs(small(random))) * (last < first ? -1 : 1);
    std::string expected;
    for (int v = first; step > 0 ? v <= last : v >= last; v += step) {
      expected += '|' + std::to_string(v);
    }
    const std::string spec = "n=[" + std::to_string(first) + ':' + std::to_string(last) + ':' +
                             std::to_string(step) + ']';
    REQUIRE(read(whole, spec) == expected.substr(1));
    REQUIRE(read(real, spec) == expected.substr(1));
  }
}

TEST_CASE("every integer reads back exactly, wherever its point is put") {
  std::mt19937_64 random{2};
  for (int trial = 0; trial < 2000; ++trial) {
    const auto number = static_cast<std::int64_t>(random() >> (1 + (random() % 63)));
    std::string text = std::to_string(number);
    const std::size_t shift = random() % text.size();
    text.insert(text.size() - shift, ".");
    REQUIRE(parse_integer(text + 'e' + std::to_string(shift)) == number);
  }
}

TEST_CASE("any jumble is refused or read soundly") {
  constexpr std::array<const char*, 20> pieces{"1", "2",   "0",  "9223372036854775807",
                                               "e", "308", ".",  "-",
                                               ":", ":",   ",",  "[",
                                               "]", "Mi",  " ",  "a",
                                               "<", "\"",  "0x", "4"};
  std::mt19937 random{3};
  int accepted = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string spec = trial % 4 == 0 ? "n[pow2]=" : "n=";
    for (auto left = random() % 7; left > 0; --left) spec += pieces.at(random() % pieces.size());
    CAPTURE(spec);
    accepted += check_axis_properties(spec);
  }
  CHECK(accepted > 1000);
}
