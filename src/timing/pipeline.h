// The pipelines of Cortex-M cores, with memory that never waits. The planner's estimates, the scheduler and
// `snugc run` all take their timings from here. docs/speed.md gives the sources and the error.
#pragma once

#include <array>
#include <cstdint>

#include "timing/instruction.h"

namespace snugc::timing {

// A Cortex-M23 is taken to be an M0+, and an M85 an M55.
enum class Core : uint8_t { m0plus, m3, m4, m7, m33, m55 };

// The half cycles for which an instruction holds what it shares with others: issue, memory, the integer or
// DSP unit, and the multiplier. The largest sum is about the time of the best order.
using Demand = std::array<int, 4>;
Demand demand_of(Core core, const Instruction& instruction);

// A plain value, so that a search can try several continuations.
class Pipeline {
 public:
  explicit Pipeline(Core core) : core_(core) {}

  // The cycles that it adds: none if it issues beside the one before.
  int execute(const Instruction& instruction, const Event& event);

  bool has_free_slot() const { return core_ == Core::m7 && issued_ == 1; }

 private:
  using Scoreboard = std::array<int32_t, 64>;  // when each register can be read

  int on_m4(const Instruction& in, const Event& event);
  int on_m7(const Instruction& in, const Event& event);
  int on_m33(const Instruction& in, const Event& event);
  int m4_work(const Instruction& in, const Event& event) const;
  bool follows(Kind kind) const { return last_.kind == kind && last_event_.accesses > 0; }

  Core core_;
  Instruction last_;
  Event last_event_;
  int32_t now_ = 0;
  Scoreboard ready_{};
  std::array<int32_t, 16> factor_ready_{};  // M7: for its multiplier
  std::array<int32_t, 4> unit_free_{};      // M33 and M55
  int issued_ = 2;                          // M7: in this cycle
  unsigned used_units_ = 0;
  int until_starved_ = 0;    // M4
  uint32_t loop_end_ = ~0U;  // M55: the address of the loop that is cached
};

}  // namespace snugc::timing
