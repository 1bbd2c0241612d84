#include "explore/layer.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace snugc::estimate {

int64_t Relation::touched(int64_t positions, int64_t taps) const {
  const int64_t divisor = std::gcd(stride, dilation);
  return positions * taps - std::max<int64_t>(0, taps - stride / divisor) * (positions - dilation / divisor);
}

uint32_t Operand::irrelevant() const {
  uint32_t used = relevant;
  for (const Relation& relation : relations) used |= 1U << relation.position_loop | 1U << relation.tap_loop;
  return ~used;
}

double Operand::footprint(const LoopSizes& sizes) const {
  double elements = 1;
  for (uint32_t rest = relevant; rest != 0; rest &= rest - 1) elements *= sizes[std::countr_zero(rest)];
  for (const Relation& relation : relations) {
    elements *= static_cast<double>(
        std::min(relation.extent, relation.touched(static_cast<int64_t>(sizes[relation.position_loop]),
                                                   static_cast<int64_t>(sizes[relation.tap_loop]))));
  }
  return elements;
}

LoopSizes Nest::sizes() const {
  LoopSizes result = unit_sizes;
  for (size_t loop = 0; loop < loops.size(); ++loop) result[loop] = static_cast<double>(loops[loop].size);
  return result;
}

int64_t Nest::macs() const {
  int64_t count = 1;
  for (const Loop& loop : loops) count *= loop.size;
  return count;
}

int Nest::find_loop(const std::string& name) const {
  const auto found = std::ranges::find(loops, name, &Loop::name);
  return found == loops.end() ? -1 : static_cast<int>(found - loops.begin());
}

}  // namespace snugc::estimate
