#pragma once

#include "model/document.hpp"

#include <string>

// These formats hold only the results that have a time: their readers would chart any other as
// zero.

namespace bench::detail {

/// Google Benchmark's JSON.
std::string render_gbench(const document& doc);
/// The Bencher Metric Format.
std::string render_bencher(const document& doc);

}  // namespace bench::detail
