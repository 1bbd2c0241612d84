// In-memory computing, by the model at 28 nm that ZigZag has. Each unit of the array is a cell that holds a
// weight. An input runs along a row, a few bits at a time, and a column adds up its products: as charge that
// a converter reads for each bit of the weights, or in a tree of adders. Shifted sums of those are then
// accumulated over the passes.
#pragma once

#include <cstdint>

namespace snugc::estimate {

struct Imc {
  bool is_analogue = false;
  int64_t input_bits = 8;
  int64_t weight_bits = 8;
  int64_t serial_bits = 1;  // of an input, in one pass
  double converter_bits = 0;

  double passes() const { return static_cast<double>(input_bits) / static_cast<double>(serial_bits); }
};

// Of one bank: all of it, or the part that a layer uses.
struct Cells {
  int64_t columns = 1;
  int64_t rows = 1;
};

double pass_energy_pj(const Imc& imc, Cells bank, Cells used);
// For turning to another of the `depth` weights that a cell holds.
double precharge_energy_pj(const Imc& imc, double depth);

double pass_time_ns(const Imc& imc, Cells bank);
double logic_area_mm2(const Imc& imc, Cells bank);  // without the cells

// A plain multiplier of 8 bits and its accumulator, from the same gates.
double multiplier_area_mm2();

}  // namespace snugc::estimate
