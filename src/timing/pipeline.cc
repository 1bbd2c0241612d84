#include "timing/pipeline.h"

#include <algorithm>
#include <span>

namespace snugc::timing {
namespace {

// A division's time depends on its operands. This is the middle of the range.
constexpr int divide_cycles = 7;
constexpr int fpu_divide_cycles = 14;

int32_t when_ready(std::span<const int32_t> times, Registers set) {
  int32_t latest = 0;
  for (; set != 0; set &= set - 1) latest = std::max(latest, times[std::countr_zero(set)]);
  return latest;
}

void set_ready(std::span<int32_t> times, Registers set, int32_t time) {
  for (; set != 0; set &= set - 1) times[std::countr_zero(set)] = time;
}

// Two stages, no interlocks, and the fast multiplier.
int m0plus_cycles(const Instruction& in, const Event& event) {
  const int refill = event.is_taken ? 1 : 0;
  switch (in.kind) {
    case Kind::load:
    case Kind::store: return 2;
    case Kind::load_many:
    case Kind::store_many: return 1 + in.words + refill;
    case Kind::call: return in.is_narrow() ? 2 : 3;
    case Kind::divide: return 17;  // on an M23
    default: return 1 + refill;
  }
}

namespace m7 {

constexpr int mispredict_cycles = 6;
enum Unit : unsigned {
  mac = 1,
  simd = 2,
  shifter = 4,
  writer = 8,
  even_bank = 16,
  odd_bank = 32,
  jump = 64,
  fpu = 128,
  every_unit = 255
};

unsigned units_of(const Instruction& in, const Event& event) {
  const unsigned shifts = in.shifted != 0 ? shifter : 0U;
  switch (in.kind) {
    case Kind::multiply:
    case Kind::long_multiply: return mac | writer;
    case Kind::dsp: return simd | shifts;
    case Kind::load: return (event.first_address & 4) != 0 ? odd_bank : even_bank;
    case Kind::store: return writer;
    case Kind::load_many:
    case Kind::store_many:
    case Kind::divide: return every_unit;
    case Kind::branch:
    case Kind::call: return jump;
    case Kind::fpu:
    case Kind::fpu_accumulate:
    case Kind::fpu_divide: return fpu;
    default: return shifts;
  }
}

int latency_of(const Instruction& in, const Event& event) {
  if (in.kind == Kind::load) return event.access_bytes == 4 ? 1 : 2;
  if (in.multiplies()) return 2;
  return in.kind == Kind::fpu ? 3 : in.kind == Kind::fpu_accumulate ? 4 : 1;
}

int stall_of(const Instruction& in, const Event& event) {
  const int refill = event.is_taken ? 4 : 0;
  switch (in.kind) {
    case Kind::load: return (event.splits_word() ? 3 : 0) + refill;
    case Kind::load_many:
    case Kind::store_many: return (in.words - ((event.first_address & 4) != 0 ? 0 : 1)) / 2 + refill;
    case Kind::divide: return divide_cycles - 1;
    case Kind::fpu_divide: return fpu_divide_cycles + 1;
    case Kind::branch:
    case Kind::call: return in.is_indirect() ? 3 : event.is_mispredicted ? mispredict_cycles : 0;
    default: return 0;
  }
}

}  // namespace m7

namespace m33 {

enum Unit : uint8_t { scalar, memory, integer, multiplier };

struct Timing {
  int issue = 1;
  int latency = 1;
  Unit unit = scalar;
  int busy = 0;
};

Timing timing_of(const Instruction& in, const Event& event, bool is_m55) {
  const int single = event.splits_word() ? 2 : 1;
  const int beats = is_m55 ? (in.words + 1) / 2 : in.words;
  const int vector = event.first_address % 4 != 0 ? 3 : 2;
  const int gather = std::max(2, event.accesses / 2);
  const bool makes_scalar = (in.results & core_registers) != 0;
  switch (in.kind) {
    case Kind::load:
    case Kind::store: return {single, single + 1, memory, single};
    case Kind::load_many:
    case Kind::store_many: return {beats, beats + 1, memory, beats};
    case Kind::multiply: return {in.is_narrow() && !is_m55 ? 2 : 1, 2};
    case Kind::long_multiply:
    case Kind::fpu: return {1, 2};
    case Kind::dsp: return {1, (in.addend | in.shifted) != 0 || std::popcount(in.operands) > 1 ? 2 : 1};
    case Kind::logic: return {1, in.shifted != 0 ? 2 : 1};
    case Kind::divide: return {divide_cycles, divide_cycles};
    case Kind::fpu_accumulate: return {1, 4, multiplier, is_m55 ? 1 : 3};
    case Kind::fpu_divide: return {1, fpu_divide_cycles, multiplier, fpu_divide_cycles};
    case Kind::vector_load:
    case Kind::vector_store: return {vector - 1, vector - 1, memory, vector};
    case Kind::vector_gather: return {gather - 1, gather, memory, gather};
    case Kind::vector_integer: return {1, makes_scalar ? 3 : 1, integer, 2};
    case Kind::vector_multiply: return {1, makes_scalar ? 3 : 2, multiplier, 2};
    case Kind::lane_move: return {1, makes_scalar ? 2 : 1, integer, 1};
    default: return {};
  }
}

}  // namespace m33
}  // namespace

int Pipeline::m4_work(const Instruction& in, const Event& event) const {
  const bool is_m3 = core_ == Core::m3, is_skipped = event.accesses == 0;
  const bool chains =
      follows(Kind::load) && event.is_in_flash == last_event_.is_in_flash && !(is_m3 && in.advanced != 0);
  switch (in.kind) {
    case Kind::load:
      if (is_skipped || chains) return 1;
      return follows(Kind::store) && !last_.is_indexed() ? 3 : 2;
    case Kind::store: return is_skipped ? 1 : 1 + int{in.is_indexed()} - int{chains};
    case Kind::load_many:
    case Kind::store_many: return is_skipped ? 1 : 1 + in.words;
    case Kind::multiply: return is_m3 && in.addend != 0 ? 2 : 1;
    case Kind::long_multiply: return !is_m3 ? 1 : in.addend != 0 ? 5 : 4;
    case Kind::divide: return divide_cycles;
    case Kind::if_then: return last_.is_narrow() && !last_event_.is_taken ? 0 : 1;
    case Kind::nop: return follows(Kind::load) ? 0 : 1;
    case Kind::fpu:
      if (std::popcount((in.operands | in.results) & core_registers) == 2) return 2;  // a VMOV of two
      return last_.kind == Kind::fpu && (in.operands & last_.results) != 0 ? 2 : 1;
    case Kind::fpu_accumulate: return 3;
    case Kind::fpu_divide: return fpu_divide_cycles;
    default: return 1;
  }
}

// A load takes two cycles, and the next access can use the second if it is on the same bus. An address is
// formed a stage early. The M3 differs in its multiplier, and in loads that write back.
int Pipeline::on_m4(const Instruction& in, const Event& event) {
  int cycles = m4_work(in, event);
  if (event.accesses > 0 && (in.pointers & (last_.results | last_.advanced)) != 0 && !last_event_.is_taken &&
      !follows(Kind::load_many) && !follows(Kind::store_many))
    ++cycles;
  if (event.is_unaligned()) cycles += event.access_bytes == 4 && event.first_address % 2 != 0 ? 2 : 1;
  if (event.is_taken) cycles += in.is_indirect() ? 2 : 1;
  if (in.straddles() && last_event_.is_taken) ++cycles;
  // After a stall, the third instruction in a row that straddles words waits for its fetch.
  const bool starves = in.straddles() && until_starved_ == 1;
  until_starved_ = cycles > 1 && !event.is_taken ? 3 : in.straddles() ? std::max(until_starved_ - 1, 0) : 0;
  return cycles + int{starves};
}

// Two instructions a cycle, in order, if they need different units. Addresses and shifted operands are read a
// stage before the main ALU, and accumulators and stored data a stage after it.
int Pipeline::on_m7(const Instruction& in, const Event& event) {
  const int32_t before = now_;
  const unsigned units = m7::units_of(in, event);
  const bool is_alone = units == m7::every_unit;
  const bool leads = issued_ == 2 || (units & used_units_) != 0 || in.kind == Kind::dsp || is_alone;
  const Registers operands = in.operands & ~flags;
  const int32_t start =
      std::max({now_ + int{leads}, when_ready(ready_, in.pointers | in.shifted) + 1,
                in.multiplies() ? when_ready(factor_ready_, operands) : when_ready(ready_, operands),
                when_ready(ready_, in.addend) - 1});
  if (start > now_) issued_ = 0, used_units_ = 0;
  ++issued_;
  used_units_ |= units;
  now_ = start + m7::stall_of(in, event);
  if (now_ > start || event.is_taken || is_alone) issued_ = 2;

  const bool takes_early_alu =
      in.kind == Kind::move && issued_ == 1 && when_ready(ready_, in.operands) < start;
  const int32_t ready = now_ + (takes_early_alu ? 0 : m7::latency_of(in, event));
  set_ready(ready_, in.results, ready);
  set_ready(ready_, in.advanced, start);
  set_ready(factor_ready_, in.results & core_registers, in.accesses_memory() ? now_ + 2 : ready);
  set_ready(factor_ready_, in.advanced & core_registers, start + 1);
  return now_ - before;
}

// One instruction a cycle, but a narrow IT or branch issues beside a narrow neighbour. Loads, multiplies and
// DSP results are a cycle late, except for an accumulator or a store. The M55 is taken to be the same with a
// 64-bit bus and Helium: a vector instruction holds its unit for two cycles, while the next starts in
// another.
int Pipeline::on_m33(const Instruction& in, const Event& event) {
  const int32_t before = now_;
  if (in.kind == Kind::loop_end) {
    now_ += !event.is_taken ? 1 : loop_end_ == in.address ? 0 : 3;
    loop_end_ = event.is_taken ? in.address : ~0U;
    return now_ - before;
  }
  const bool has_partner =
      in.is_narrow() && last_.is_narrow() && !last_.jumps() && last_.kind != Kind::if_then;
  const bool folds = in.kind == Kind::branch ? !event.is_taken || (last_.results & in.operands) == 0
                                             : in.kind == Kind::if_then;
  const m33::Timing timing = m33::timing_of(in, event, core_ == Core::m55);
  const int32_t start = std::max({now_ - int{has_partner && folds}, unit_free_.at(timing.unit),
                                  when_ready(ready_, in.operands | in.shifted | in.pointers),
                                  when_ready(ready_, in.addend) - 1});
  now_ = start + timing.issue + (event.is_taken ? 1 + int{in.is_indirect()} : 0);
  if (in.straddles() && last_event_.is_taken && last_.kind != Kind::loop_end) ++now_;
  if (timing.unit != m33::scalar) unit_free_.at(timing.unit) = start + timing.busy;
  set_ready(ready_, in.results, start + timing.latency);
  set_ready(ready_, in.advanced, start + 1);
  return now_ - before;
}

int Pipeline::execute(const Instruction& instruction, const Event& event) {
  // Forgetting what is in flight, once in a billion cycles, keeps the times small.
  if (now_ > 1 << 30) *this = Pipeline(core_);
  const int cycles = core_ == Core::m0plus                    ? m0plus_cycles(instruction, event)
                     : core_ == Core::m7                      ? on_m7(instruction, event)
                     : core_ == Core::m3 || core_ == Core::m4 ? on_m4(instruction, event)
                                                              : on_m33(instruction, event);
  last_ = instruction;
  last_event_ = event;
  return cycles;
}

Demand demand_of(Core core, const Instruction& instruction) {
  if (core == Core::m7) {
    const unsigned units = m7::units_of(instruction, {});
    const auto held = [&](unsigned unit) { return (units & unit) != 0 ? 2 : 0; };
    return {units == m7::every_unit ? 2 : 1, held(m7::shifter), held(m7::simd), held(m7::writer)};
  }
  // A load takes one cycle in a chain, and two alone. The mean lets a search see the worth of a chain.
  Demand demand = {(core == Core::m3 || core == Core::m4) && instruction.kind == Kind::load ? 3 : 2};
  if (core == Core::m55) {
    const m33::Timing timing = m33::timing_of(instruction, {}, true);
    demand.at(timing.unit) = 2 * timing.busy;
    demand[0] = 2 * timing.issue;
  }
  return demand;
}

}  // namespace snugc::timing
