#include "process/console.hpp"

#include "io/descriptor.hpp"
#include "io/text.hpp"
#include "model/format.hpp"

#include <bench/sampling.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <utility>

namespace bench::detail {
namespace {

using namespace std::chrono_literals;

std::FILE* reserved_output = nullptr;

bool put(std::FILE* file, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0;
}

bool is_capable_terminal() {
  const char* const type = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) == 1 && (type == nullptr || std::string_view{type} != "dumb");
}

std::string rough_time(seconds time) {
  if (time < 100s) return format("{:.0f} s", std::max(1.0, std::ceil(time.count())));
  if (time < 100min) return format("{:.0f} min", time / 1min);
  return format("{:.1f} h", time / 1h);
}

}  // namespace

void flush_standard_streams() {
  std::cout.flush();
  std::clog.flush();
  (void)std::fflush(nullptr);
}

bool names_standard_output(std::string_view path) {
  return path == "-" || path == "stdout" || path == "/dev/stdout" || path == "/dev/fd/1" ||
         path == "/proc/self/fd/1";
}

void reserve_standard_output() {
  if (reserved_output != nullptr) return;
  // Not flushed first: whatever is still buffered belongs on standard error too.
  reserved_output = ::fdopen(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w");
  if (reserved_output != nullptr) ::dup2(STDERR_FILENO, STDOUT_FILENO);
}

void write_standard_output(std::string_view text) {
  std::FILE* const file = reserved_output != nullptr ? reserved_output : stdout;
  checked(put(file, text) ? 0 : -1, "cannot write to standard output");
}

void print_text(std::string_view text) {
  checked(put(stdout, text) ? 0 : -1, "cannot print the results");
}

void print_error(std::string_view message) {
  for (std::size_t start = 0; start < message.size();) {
    const std::size_t end = std::min(message.find('\n', start), message.size());
    put(stderr, format("{}: {}\n", program_invocation_short_name,
                       printable(message.substr(start, end - start))));
    start = end + 1;
  }
}

void status_line::show(const std::string& text) {
  if (!is_capable_terminal()) return;
  shown_ = true;
  // Wrapping is off meanwhile, so the terminal cuts a long line. The cursor is left at its start,
  // where anything that a benchmark prints overwrites it.
  put(stderr, format("\r\033[?7l{}\033[K\033[?7h\r", printable(text)));
}

void status_line::clear() {
  if (std::exchange(shown_, false)) put(stderr, "\r\033[K");
}

void progress_line::expect(std::size_t jobs) {
  total_ = jobs;
  started_ = last_finish_ = clock::now();
}

void progress_line::start_job(std::string name) { current_ = std::move(name); }

void progress_line::finish_job(bool measured) {
  ++finished_;
  if (!measured) return;
  ++measured_;
  last_finish_ = clock::now();
}

void progress_line::draw() {
  const auto now = clock::now();
  if (!enabled_ || now < next_draw_) return;
  next_draw_ = now + 100ms;

  std::string line = total_ == 0 ? "" : format("[{}/{}] ", finished_ + 1, total_);
  if (measured_ != 0) {
    const seconds each = seconds{last_finish_ - started_} / static_cast<double>(measured_);
    const seconds spent = std::min<seconds>(now - last_finish_, each);
    line += format("about {} left  ",
                   rough_time((each * static_cast<double>(total_ - finished_)) - spent));
  }
  line_.show(line + current_);
}

}  // namespace bench::detail
