#include <bench/types.hpp>

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <string_view>
#include <utility>

namespace bench::detail {

std::string demangle(const char* symbol) {
  // In order: later patterns are written in terms of earlier replacements.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> clutter{{
      {"(anonymous namespace)::", ""},
      {"std::__cxx11::", "std::"},
      {"std::__1::", "std::"},
      {" >", ">"},
      {"[abi:cxx11]", ""},
      {"std::basic_string<char, std::char_traits<char>, std::allocator<char>>", "std::string"},
  }};
  const std::unique_ptr<char, void (*)(void*)> readable{
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free};
  std::string name = readable ? readable.get() : symbol;
  for (const auto& [from, to] : clutter) {
    for (auto at = name.find(from); at != std::string::npos; at = name.find(from, at)) {
      name.replace(at, from.size(), to);
    }
  }
  return name;
}

std::string enumerator_name(const char* signature) {
  // GCC and nvcc write "... [with auto V = ns::color::red]", and Clang "... [V = ns::color::red]".
  constexpr std::string_view marker = "V = ";
  std::string_view text = signature;
  if (const auto start = text.find(marker); start != std::string_view::npos) {
    text.remove_prefix(start + marker.size());
    text = text.substr(0, std::min(text.find(';'), text.rfind(']')));
  }
  // What follows the scope, or the cast in "(ns::color)7" when the value has no enumerator.
  return std::string{text.substr(text.find_last_of(":)") + 1)};
}

}  // namespace bench::detail
