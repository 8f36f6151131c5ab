#pragma once

// Lets a benchmark written for nvbench build against libbench. docs/migrating.md lists what
// differs.

#include <nvbench/create.cuh>
#include <nvbench/main.cuh>
#include <nvbench/range.cuh>

// Existing sources tend to get these by way of this header.
#include <chrono>
#include <cmath>
#include <iostream>
#include <stdexcept>
