#pragma once

#include <bench/error.hpp>

#include <string>
#include <string_view>

// A path of "-" is not special here: the caller knows where its standard output is.

namespace bench::detail {

/// Throws `usage_error`, naming the path and the cause, if `write_file` is bound to fail. It leaves
/// the destination as it is, and does not wait for a FIFO's reader.
void check_writable(const std::string& path);

/// Replaces a file at a stroke, so that a failure leaves the old one whole. Symbolic links are
/// followed; a device, a FIFO or an open descriptor (/dev/stdout) is simply written to. Throws
/// `error`, naming the path and the cause.
void write_file(const std::string& path, std::string_view text);

}  // namespace bench::detail
