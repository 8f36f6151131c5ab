#include "plan/names.hpp"

#include "model/format.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace bench::detail {
namespace {

constexpr std::size_t most_choices_listed = 12;

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

const std::string& nearest(std::string_view given, const std::vector<std::string>& choices) {
  const std::string wanted = lower_case(given.substr(0, 256));
  // An abbreviation is nearer than any misspelling, however much of the name it leaves out.
  const auto distance = [&](const std::string& choice) {
    const std::string candidate = lower_case(choice);
    return std::pair{candidate.rfind(wanted, 0) != 0, edit_distance(wanted, candidate)};
  };
  return *std::min_element(choices.begin(), choices.end(),
                           [&](const auto& a, const auto& b) { return distance(a) < distance(b); });
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower{text};
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string unknown_name(std::string_view kind, std::string_view given,
                         const std::vector<std::string>& choices) {
  std::string message = format("unknown {} '{}'", kind, given);
  if (choices.empty()) return message + "; there is none to choose from";
  message += format("; did you mean '{}'?", nearest(given, choices));
  if (choices.size() > 1 && choices.size() <= most_choices_listed) {
    message += format(" (choices: {})", fmt::join(choices, ", "));
  }
  return message;
}

}  // namespace bench::detail
