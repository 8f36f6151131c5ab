#pragma once

#include "model/document.hpp"

namespace bench::detail {

/// When, where and by what command a run that starts now is made.
run_info describe_run();

}  // namespace bench::detail
