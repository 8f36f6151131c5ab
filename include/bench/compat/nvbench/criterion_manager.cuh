#pragma once

#include <nvbench/stopping_criterion.cuh>  // for NVBENCH_REGISTER_CRITERION
