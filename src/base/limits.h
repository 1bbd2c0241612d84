// The most that snugc takes on. docs/supported.md lists these, with the limits that belong to one reader.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/error.h"
#include "base/text.h"

namespace snugc {

struct Limit {
  int64_t most;
  std::string_view what;
};

constexpr Limit operator_limit{1 << 18, "operators"};
constexpr Limit port_limit{1 << 12, "inputs and outputs"};
// Tensors, attributes, the operands of operators, axes and scales: all in a file but the weights.
constexpr Limit entry_limit{1 << 23, "entries in its lists of tensors, operands, axes and attributes"};
// It leaves every count of cycles far from overflow.
constexpr Limit work_limit{int64_t{1} << 48, "multiply-accumulates and taps of windows"};
constexpr Limit step_limit{1 << 23, "steps in bands of the least height"};
// Of a constant whose values the compiler needs all at once.
constexpr Limit held_limit{1 << 27, "bytes in a constant that must be worked out in one piece"};

inline void check_limit(const Limit& limit, int64_t count) {
  if (count > limit.most)
    fail(Fault::unsupported, "the model passes the limit of {} {}", with_commas(limit.most), limit.what);
}

}  // namespace snugc
