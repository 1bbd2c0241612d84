#include "timing/flash.h"

#include <algorithm>

namespace snugc::timing {

Flash::Flash(const CacheSpec& spec)
    : spec_(spec),
      block_shift_(std::countr_zero(static_cast<uint64_t>(spec.block_bytes))),
      line_shift_(std::countr_zero(static_cast<uint64_t>(spec.line_bytes))),
      code_(spec.code_bytes / spec.line_bytes),
      data_(spec.data_bytes / spec.line_bytes) {}

// The block is there afterwards.
bool Flash::hits(Cache& cache, uint32_t address) const {
  if (cache.empty()) return false;
  const auto lines = static_cast<uint32_t>(cache.size());
  const uint32_t ways = std::min(static_cast<uint32_t>(spec_.ways), lines), tag = address >> line_shift_;
  const auto set = cache.begin() + (ways == lines ? 0 : tag % (lines / ways) * ways);
  const auto found = std::ranges::find(set, set + ways - 1, tag, &Line::tag);
  if (found->tag != tag) *found = {tag};
  std::rotate(set, found, found + 1);
  const uint32_t block = 1U << ((address - (tag << line_shift_)) >> block_shift_);
  const bool is_there = (set->blocks & block) != 0;
  set->blocks |= block;
  return is_there;
}

int64_t Flash::read(int64_t asked) {
  const int64_t ready = std::max(asked, port_free_) + spec_.miss_cycles;
  port_free_ = ready + 1;
  return ready;
}

int64_t Flash::enter(uint32_t address, int64_t now) {
  const uint32_t block = address >> block_shift_;
  if (block == block_) return 0;
  entered_ = hits(code_, address) ? now : std::max(now, read(block == block_ + 1 ? entered_ : now));
  block_ = block;
  return entered_ - now;
}

int64_t Flash::fetch(const Instruction& instruction, int64_t now) {
  const int64_t first = enter(instruction.address, now);
  return first + enter(instruction.address + instruction.bytes - 1, now + first);
}

int64_t Flash::load(uint32_t address, int64_t now) {
  return hits(spec_.is_shared ? code_ : data_, address) ? 0 : read(now) - now;
}

}  // namespace snugc::timing
