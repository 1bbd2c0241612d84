// What a static RAM costs at 22 nm: power laws that bench/sram_fit.py fits to published results of CACTI.
// docs/accelerators.md gives their error.
#pragma once

namespace snugc::estimate {

struct SramShape {
  double size_bits = 0;
  double width_bits = 0;
  double ports = 0;
};

struct SramCost {
  double read_pj = 0;  // of one access
  double write_pj = 0;
  double area_mm2 = 0;
};

SramCost sram_cost(const SramShape& shape);

}  // namespace snugc::estimate
