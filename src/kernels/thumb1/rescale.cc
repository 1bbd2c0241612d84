#include "kernels/thumb1/rescale.h"

#include <algorithm>

#include "base/memo.h"

namespace snugc::thumb1 {
namespace {

Finish write_finish(const Machine& machine, const RescaleForm& form) {
  Routine routine(machine.prices, "snug_thumb1_finish" + form.name_suffix(), "snug_thumb1_finish",
                  "Rescales the sums of each channel.");
  RescaleLoop loop(routine, form);
  routine.name_register("sums", 0);
  routine.name_registers(11, {"records", "rewind"});
  routine.name_register("sums_end", thumb::link_register);
  routine.enter_narrow(4);
  routine.op("ldm r2!, {{r3-r6}}");
  routine.op("mov sums_end, r3");
  routine.op("mov records, r4");
  routine.op("mov step, r6");
  routine.op("muls r5, r6, r5");
  routine.op("adds r3, output, r5");
  routine.op("mov end, r3");
  routine.op("movs r3, #1");
  routine.op("subs r3, r3, r5");
  routine.op("mov rewind, r3");
  Finish finish;
  finish.per_channel = routine.loop(8, 0, [&] {
    routine.op("mov weights, records");
    loop.load_record();
    routine.op("mov records, weights");
    loop.write([&] {
      routine.op("ldm sums!, {{value}}");
      routine.op("add value, bias");
    });
    routine.op("add output, rewind");
    routine.op("movs spare, #1");
    routine.op("add end, spare");
    routine.op("cmp sums, sums_end");
    routine.op("bne 8b");
  });
  routine.leave();
  finish.per_result = loop.write_rare_cases();
  finish.per_call = routine.work();
  finish.source = routine.source({"thumb1/cpu", "thumb1/routines"});
  return finish;
}

}  // namespace

std::string RescaleForm::name_suffix() const {
  std::string suffix = fmt::format("_at{}{}", thumb::name_part(zero_point), has_gain ? "_gain" : "");
  if (Clamp{min, max} != Clamp{})
    append(suffix, "_from{}_to{}", thumb::name_part(min), thumb::name_part(max));
  return suffix;
}

RescaleForm rescale_form(std::span<const Multiplier> multipliers, int32_t zero_point, Clamp clamp) {
  const bool has_gain = std::ranges::any_of(
      multipliers, [](const Multiplier& each) { return each.exponent >= 0 && each.fraction != 0; });
  return RescaleForm{zero_point, clamp.min, clamp.max, has_gain};
}

Constant rescale_record(int32_t bias, Multiplier multiplier, int32_t weight_zero_point) {
  const int exponent = multiplier.fraction == 0 ? -1 : multiplier.exponent;
  const int32_t shifts = exponent > 0 ? exponent << 8 : -exponent;
  return owned_constant(std::vector{bias, multiplier.fraction, shifts | (weight_zero_point & 255) << 16});
}

RescaleLoop::RescaleLoop(Routine& routine, const RescaleForm& form, bool has_shortcuts)
    : routine_(routine), form_(form), has_shortcuts_(has_shortcuts) {
  routine.name_registers(
      1, {"output", "value", "high", "spare", "lower", "upper", "shifts", "bias", "step", "end"});
  routine.name_register("weights", 4);
}

void RescaleLoop::load_record() {
  routine_.op("ldm weights!, {{high, upper, shifts}}");
  routine_.op("mov bias, high");
  routine_.op("uxth lower, upper");
  routine_.op("lsrs upper, upper, #16");
}

// value = value * fraction >> 16, for a value of 16 bits.
void RescaleLoop::write_low_products() {
  routine_.op("movs spare, value");
  routine_.op("muls spare, lower, spare");
  routine_.op("lsrs spare, spare, #16");
  routine_.op("muls value, upper, value");
  routine_.op("adds value, spare");
}

// The middle products fit 32 bits: unsigned for a positive sum, and signed for a negative one.
void RescaleLoop::write_all_products(std::string_view shift) {
  routine_.op("uxth value, value");
  write_low_products();
  routine_.op("movs spare, high");
  routine_.op("muls spare, lower, spare");
  routine_.op("adds value, spare");
  routine_.op("muls high, upper, high");
  routine_.op("lsls high, high, #1");
  routine_.op("{} value, value, #15", shift);
  routine_.op("adcs value, high");
  routine_.op("movs high, #0");
}

void RescaleLoop::write_store() {
  routine_.op("strb value, [output]");
  routine_.op("add output, step");
  routine_.op("cmp output, end");
  routine_.op("bne 1b");
}

void RescaleLoop::write(const Routine::Writer& load) {
  routine_.loop(1, 0, [&] {
    common_ = routine_.times(1, [&] {
      load();
      if (form_.has_gain) {
        routine_.op("lsrs spare, shifts, #8");
        routine_.op("lsls value, spare");
      }
      routine_.op("asrs high, value, #16");
      routine_.op("{} 5f", has_shortcuts_ ? "bne" : "bmi");
    });
    positive_ = routine_.times(1, [&] {
      if (has_shortcuts_) {
        write_low_products();
        routine_.op("lsrs value, value, #15");
        routine_.op("adcs value, high");
      } else {
        write_all_products("lsrs");
      }
      routine_.label(2);
      if (form_.has_gain) routine_.comment("The carry is clear, and a shift of 0 leaves it so.");
      routine_.op("asrs value, shifts");
      routine_.op("adcs value, high");
      routine_.op("cmp value, #{}", std::max(form_.max - form_.zero_point, 0));
      routine_.op("{} 7f", form_.max < form_.zero_point ? "b" : "bhi");
      add_small(routine_, "value", form_.zero_point);
      if (form_.min > form_.zero_point) write_lower_clamp(routine_, form_.min, "value", "spare");
    });
    routine_.label(3);
    store_ = routine_.times(1, [&] { write_store(); });
  });
  routine_.label(4);
}

// The value may be so far below zero that nothing can be taken from it.
void RescaleLoop::write_negative_clamp() {
  add_small(routine_, "value", std::max(form_.zero_point - form_.min, 0));
  routine_.op("asrs spare, value, #31");
  routine_.op("bics value, spare");
  add_small(routine_, "value", form_.min);
  if (form_.max < form_.zero_point) write_upper_clamp(routine_, form_.max, "value", "spare");
}

Work RescaleLoop::write_rare_cases() {
  routine_.label(5);
  const Work negative = routine_.times(0, [&] {
    if (has_shortcuts_) routine_.op("bpl 6f");
    routine_.comment("The sum is negative.");
    if (has_shortcuts_ && form_.min >= form_.zero_point) {
      routine_.op("movs value, #{}", form_.min & 255);
    } else {
      write_all_products("asrs");
      if (form_.has_gain) {
        routine_.op("lsls spare, shifts, #24");
        routine_.op("beq 0f");
      }
      routine_.op("subs value, #1");
      routine_.op("asrs value, shifts");
      routine_.op("adcs value, high");
      if (form_.has_gain) routine_.label(0);
      write_negative_clamp();
    }
    write_store();
  });
  routine_.times(0, [&] {
    routine_.op("b 4b");
    if (has_shortcuts_) {
      routine_.label(6);
      routine_.comment("It is 65,536 or more.");
      write_all_products("lsrs");
      routine_.op("b 2b");
    }
    routine_.label(7);
    routine_.op("movs value, #{}", form_.max & 255);
    routine_.op("b 3b");
  });
  return common_ + (positive_ + store_ + negative + routine_.taken_jump_work()) / 2;
}

const Finish& finish_routine(const Machine& machine, const RescaleForm& form) {
  static Memo<std::pair<Machine, RescaleForm>, Finish> finishes;
  return finishes.of({machine, form}, [&] { return write_finish(machine, form); });
}

}  // namespace snugc::thumb1
