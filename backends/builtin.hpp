#pragma once

#include <bench/backend.hpp>

namespace bench::detail {

backend& cold_backend();
backend& hot_backend();
backend& cupti_backend();
backend& graph_backend();
backend& cpu_backend();

}  // namespace bench::detail
