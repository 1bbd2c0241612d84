#pragma once

#include <cstdint>
#include <optional>

#include "kernels/layers.h"

namespace snugc {

// clamp((a * first + b * second + offset) >> shift), on stored values and within 32 bits.
struct LinearAdd {
  int32_t first = 0;
  int32_t second = 0;
  int32_t offset = 0;
  int shift = 0;
};

// A form that equals the reference on all 65,536 pairs of inputs. Nearly every layer has one.
std::optional<LinearAdd> find_linear_add(const AddLayer& layer);

// For a kernel that has no other form. None if the code must not depend on the scales.
std::optional<LinearAdd> find_plain_add(const BinaryLayer& layer, bool is_updatable);

// The parameters of a kernel in C that computes the form.
Fields linear_add_fields(const AddLayer& layer, const LinearAdd& form);

}  // namespace snugc
