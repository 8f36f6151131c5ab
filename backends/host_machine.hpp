#pragma once

#include "platform/machine.hpp"

namespace bench::detail {

/// The part of a real machine that needs no CUDA.
class host_machine : public machine {
 public:
  std::vector<builtin_backend> backends() final;
  seconds now() final;
  void sleep(seconds time) final;
};

/// Throws the error of a libbench that was built without CUDA.
[[noreturn]] void refuse_without_cuda();

}  // namespace bench::detail
