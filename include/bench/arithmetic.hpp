#pragma once

namespace bench {

/// The type of the operands of the operations that `state::flops` counts. It decides which of the
/// GPU's peaks they are held against. Later releases may add kinds.
enum class arithmetic { fp64, fp32, tf32, fp16, bf16, fp8, int8 };

}  // namespace bench
