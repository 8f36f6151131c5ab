#include "run/request.hpp"

#include "model/format.hpp"
#include "run/runner.hpp"

#include <iterator>
#include <sstream>

// A request's first line has the case's index, the device (-1 for none), the layout seed, whether
// the case competes, and the backends' positions. Each further line is "fault VARIANT MESSAGE" or
// "beat BACKEND NANOSECONDS".

namespace bench::detail {
namespace {

/// Any bytes as one word, which is never empty.
std::string to_word(const std::string& bytes) {
  std::string word = "x";
  for (const char c : bytes) word += format("{:02x}", static_cast<unsigned char>(c));
  return word;
}

std::string read_word(std::istream& in) {
  std::string word;
  in >> word;
  std::string bytes;
  for (std::size_t i = 1; i < word.size(); i += 2) {
    bytes += static_cast<char>(std::stoi(word.substr(i, 2), nullptr, 16));
  }
  return bytes;
}

/// The benchmark's program may have chosen a locale with another way of writing numbers.
std::istringstream words_of(const std::string& text) {
  std::istringstream words{text};
  words.imbue(std::locale::classic());
  return words;
}

}  // namespace

std::string request_text(const job_request& request) {
  std::string text =
      format("{} {} {} {:d} {}", request.index, request.device.value_or(-1), request.layout_seed,
             request.competes, fmt::join(request.backends, " "));
  for (const auto& [variant, message] : request.faulted_variants) {
    text += "\nfault " + fault_text(variant, message);
  }
  for (const auto& [backend, ns] : request.time_to_beat) {
    text += format("\nbeat {} {}", to_word(backend), ns);
  }
  return text;
}

job_request parse_request(const std::string& text) {
  std::istringstream words = words_of(text);
  job_request request;
  int device = -1;
  words >> request.index >> device >> request.layout_seed >> request.competes;
  if (device >= 0) request.device = device;
  request.backends.assign(std::istream_iterator<std::size_t>{words}, {});
  words.clear();
  for (std::string kind; words >> kind;) {
    const std::string name = read_word(words);
    if (kind == "fault") {
      request.faulted_variants[name] = read_word(words);
    } else {
      words >> request.time_to_beat[name];
    }
  }
  return request;
}

job requested_job(const plan& selected, job_request request) {
  job j = selected.make_job(request.index, request.device, request.backends);
  j.layout_seed = request.layout_seed;
  j.faulted_variants = std::move(request.faulted_variants);
  j.competes = request.competes;
  j.time_to_beat = std::move(request.time_to_beat);
  j.cancel = &this_runner().cancel;
  return j;
}

std::string fault_text(const std::string& variant, const std::string& message) {
  return to_word(variant) + ' ' + to_word(message);
}

std::pair<std::string, std::string> parse_fault(const std::string& text) {
  std::istringstream words = words_of(text);
  return {read_word(words), read_word(words)};  // braces read from left to right
}

}  // namespace bench::detail
