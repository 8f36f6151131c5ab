#pragma once

#include "io/text_source.hpp"

#include <bench/error.hpp>

#include <string>
#include <string_view>

// A path of "-" is not special here: the caller knows where its standard output is.

namespace bench::detail {

/// Calls `read`, and puts a file's name in front of any `usage_error`.
template <class F>
auto naming_file(const std::string& name, F read) {
  try {
    return read();
  } catch (const usage_error& e) {
    throw usage_error{name + ": " + e.what()};
  }
}

/// Both this and the source that it returns throw `usage_error`, with the cause but not the path.
text_source open_file(const std::string& path);

/// Throws `usage_error`, naming the path and the cause.
std::string read_file(const std::string& path);

/// Throws `usage_error`, naming the path and the cause, if `write_file` is bound to fail. It leaves
/// the destination as it is, and does not wait for a FIFO's reader.
void check_writable(const std::string& path);

/// Replaces a file at a stroke, so that a failure leaves the old one whole. Symbolic links are
/// followed; a device, a FIFO or an open descriptor (/dev/stdout) is simply written to. Throws
/// `error`, naming the path and the cause.
void write_file(const std::string& path, std::string_view text);

}  // namespace bench::detail
