#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

namespace bench::detail {

/// Flushes the C and C++ streams that a benchmark may have printed to.
void flush_standard_streams();

/// "-", and the other ways to say it.
bool names_standard_output(std::string_view path);
/// Keeps standard output for a document. From now on, what anyone else prints there goes to
/// standard error, and so does what is still in its buffer.
void reserve_standard_output();
/// Writes to the standard output that the process was given. Throws if that fails.
void write_standard_output(std::string_view text);
/// For people: standard output, or standard error if a document has taken that.
void print_text(std::string_view text);
/// "program: message" on standard error, for each line of it.
void print_error(std::string_view message);

/// A line on standard error that is drawn over and over, if that is a terminal.
class status_line {
 public:
  status_line() = default;
  status_line(const status_line&) = delete;
  status_line& operator=(const status_line&) = delete;
  ~status_line() { clear(); }

  void show(const std::string& text);
  void clear();

 private:
  bool shown_ = false;
};

/// Says how far the run has got.
class progress_line {
 public:
  explicit progress_line(bool wanted) : enabled_{wanted} {}

  /// Starts the count, and the clock that the estimate rests on.
  void expect(std::size_t jobs);
  void start_job(std::string name);
  /// A job that needed no measuring does not count towards the estimate.
  void finish_job(bool measured);

  /// Redraws the line when that is due. A quick run never shows it.
  void draw();
  void clear() { line_.clear(); }

 private:
  using clock = std::chrono::steady_clock;

  bool enabled_;
  status_line line_;
  std::string current_ = "starting";
  std::size_t total_ = 0;
  std::size_t finished_ = 0;
  std::size_t measured_ = 0;
  clock::time_point started_ = clock::now();
  clock::time_point last_finish_ = started_;
  clock::time_point next_draw_ = started_ + std::chrono::milliseconds{300};
};

}  // namespace bench::detail
