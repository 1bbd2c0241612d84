#include "explore/sram.h"

#include <cmath>

namespace snugc::estimate {

SramCost sram_cost(const SramShape& shape) {
  const auto law = [&](double factor, double of_bytes, double of_width, double of_ports) {
    return factor * std::pow(shape.size_bits / 8, of_bytes) * std::pow(shape.width_bits, of_width) *
           std::pow(shape.ports / 2, of_ports);
  };
  return {law(7.788e-4, 0.604, 0.690, 0.857), law(1.101e-3, 0.518, 0.861, 0.853),
          law(2.192e-6, 0.933, 0.189, 1.470)};
}

}  // namespace snugc::estimate
