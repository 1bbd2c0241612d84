// From a 32-bit sum to an int8 result, with the reference's two roundings and no 64-bit multiply.
//
// The multiplier's fraction is two halves. A sum from 0 to 65,535 takes two products, and any other four.
// Each rounding is a shift and an ADCS. Where negative sums are clamped anyway, they take no product.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "kernels/thumb1/thumb1.h"

namespace snugc::thumb1 {

// Which instructions a layer needs.
struct RescaleForm {
  int32_t zero_point = 0;
  int32_t min = -128;
  int32_t max = 127;
  bool has_gain = false;  // some multiplier is 1/2 or more

  auto operator<=>(const RescaleForm&) const = default;
  std::string name_suffix() const;
};

RescaleForm rescale_form(std::span<const Multiplier> multipliers, int32_t zero_point, Clamp clamp);

// For each channel: the bias, the fraction, and in a byte each the right shift, the left shift and the
// weights' zero point.
constexpr int64_t record_bytes = 12;
Constant rescale_record(int32_t bias, Multiplier multiplier, int32_t weight_zero_point = 0);

// A loop that makes results. Its routine keeps r0 to itself, and sets `output`, `end`, `step` and `weights`.
class RescaleLoop {
 public:
  // With no shortcuts, it takes much the same time for any sum.
  RescaleLoop(Routine& routine, const RescaleForm& form, bool has_shortcuts = true);

  // From `weights`, which moves on. It sets `bias`.
  void load_record();
  // `load` leaves a sum in `value`, and may use `high` and `spare`.
  void write(const Routine::Writer& load);
  // Out of line, after the routine's return. It gives the usual work of one result.
  Work write_rare_cases();

 private:
  void write_low_products();
  void write_all_products(std::string_view shift);
  void write_negative_clamp();
  void write_store();

  Routine& routine_;
  RescaleForm form_;
  bool has_shortcuts_;
  Work common_;
  Work positive_;
  Work store_;
};

// A snug_thumb1_finish.
struct Finish {
  SourceRef source;
  Work per_call;
  Work per_channel;
  Work per_result;

  Work of_call(int64_t channels, int64_t pixels) const {
    return per_call + channels * (per_channel + pixels * per_result);
  }
};
const Finish& finish_routine(const Machine& machine, const RescaleForm& form);

}  // namespace snugc::thumb1
