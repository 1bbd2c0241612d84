#include "kernels/s16/tiles.h"

#include <tuple>

#include "base/memo.h"

namespace snugc::s16 {
namespace {

// The arguments, as they are pushed.
enum Frame { hops_at = 0, output_at = 4, weights_at = 8, pixels_at = 12 };

enum Label { next_pixels = 1, next_tile, next_run, last_pixel, done };

// Of one pixel or two.
struct PassWork {
  Work fixed;
  Work per_run;  // of each tile
};

class Writer {
 public:
  Writer(const TileDialect& dialect, const Prices& prices, const Tiling& tiling)
      : dialect_(dialect),
        tiling_(tiling),
        r_(prices, fmt::format("snug_s16_{}_{}", tiling.is_depthwise ? "depthwise" : "conv", tiling.depth),
           "snug_s16_routine",
           fmt::format("Tiles of {}x{} pixels and channels, with sums of {} bits.", tiling.has_pairs ? 2 : 1,
                       tiling.channels, tiling.is_wide ? 64 : 32)) {}

  TileRoutine write() {
    write_entry();
    PassWork two, one;
    if (tiling_.has_pairs) {
      r_.op("ldr t0, [sp, #{}]", int{pixels_at});
      r_.op("subs t0, #2");
      r_.op("blt {}f", int{last_pixel});
      two.fixed = r_.loop(next_pixels, 0, [&] { two.per_run = write_round(2); });
      r_.label(last_pixel);
      r_.op("tst t0, #1");
      r_.op("beq {}f", int{done});
      one.fixed = r_.times(0, [&] { one.per_run = write_pass(1); });
      r_.label(done);
    } else {
      r_.op("ldr t0, [sp, #{}]", int{pixels_at});
      r_.op("subs t0, #1");
      one.fixed = r_.loop(next_pixels, 0, [&] { one.per_run = write_round(1); });
    }
    r_.leave();
    r_.name_by_content();
    return {r_.source({dialect_.name() + "/cpu", "s16/runs"}), moved_input_bytes_,
            [=, call = r_.work(), tiles = tiling_.tiles, has_pairs = tiling_.has_pairs](int64_t pixels,
                                                                                        int64_t runs) {
              const int64_t pairs = has_pairs ? pixels / 2 : 0;
              return call + pairs * (two.fixed + tiles * runs * two.per_run) +
                     (pixels - 2 * pairs) * (one.fixed + tiles * runs * one.per_run);
            }};
  }

 private:
  void write_entry() {
    const TileRegisters registers = dialect_.registers(tiling_);
    r_.name_register("input", registers.input);
    r_.name_register("weights", registers.weights);
    r_.name_register("hop", registers.hop);
    r_.name_register("output", registers.output);
    for (size_t index = 0; index < registers.temporaries.size(); ++index)
      r_.name_register(fmt::format("t{}", index), registers.temporaries[index]);
    for (size_t index = 0; index < registers.sums.size(); ++index) {
      r_.name_register(fmt::format("{}{}", tiling_.is_wide ? "low" : "sum", index), registers.sums[index]);
      if (tiling_.is_wide) r_.name_register(fmt::format("high{}", index), registers.sums[index] + 1);
    }
    r_.enter(4, 11);
    if (registers.saved_vectors > 0) r_.save_vectors(registers.saved_vectors);
    r_.add_constant("r1", "r1", tiling_.last_tile_bytes);
    r_.push("r0-r4", 5);
    dialect_.write_entry(r_, tiling_);
  }

  // t0 counts the pixels that follow these.
  Work write_round(int pixels) {
    r_.op("str t0, [sp, #{}]", int{pixels_at});
    const Work per_run = write_pass(pixels);
    r_.op("ldrd hop, t0, [sp, #{}]", int{hops_at});
    r_.op("ldr input, [hop]");
    r_.add_constant("t0", "t0", pixels * tiling_.output_step_bytes);
    r_.add_constant("input", "input", pixels * tiling_.input_step_bytes);
    r_.op("str t0, [sp, #{}]", int{output_at});
    r_.op("str input, [hop]");
    r_.op("ldr t0, [sp, #{}]", int{pixels_at});
    r_.op("subs t0, #{}", pixels);
    r_.op("bge {}b", int{next_pixels});
    return per_run;
  }

  // Gives the work of each run that a hop leads to.
  Work write_pass(int pixels) {
    Work per_run;
    r_.op("ldr weights, [sp, #{}]", int{weights_at});
    r_.loop(next_tile, tiling_.tiles, [&] {
      write_start(pixels);
      if (tiling_.has_hops) {
        per_run = r_.loop(next_run, 0, [&] { write_run_and_hop(pixels); });
      } else {
        moved_input_bytes_ = dialect_.write_run(r_, tiling_, pixels);
      }
      write_end(pixels);
      r_.op("bne {}b", int{next_tile});
    });
    return per_run;
  }

  void write_start(int pixels) {
    if (tiling_.keeps_sums()) {
      point_at_output();
      transfer_sums("ldr");
    }
    r_.op("ldr hop, [sp, #{}]", int{hops_at});
    r_.op("{}", tiling_.has_hops ? "ldrd input, t0, [hop], #8" : "ldr input, [hop]");
    if (tiling_.has_input_offsets) {
      r_.op("ldr t1, [weights], #4");
      r_.op("add input, t1");
    }
    if (!tiling_.keeps_sums() && !tiling_.is_wide) dialect_.write_biases(r_, tiling_, pixels);
    for (int sum = 0; !tiling_.keeps_sums() && tiling_.is_wide && sum < pixels * tiling_.channels; ++sum) {
      r_.op("mov low{}, #0", sum);
      r_.op("mov high{}, #0", sum);
    }
    if (tiling_.has_hops) r_.op("add weights, weights, t0, lsr #1");
  }

  void write_run_and_hop(int pixels) {
    moved_input_bytes_ = dialect_.write_run(r_, tiling_, pixels);
    r_.op("ldrd t0, t1, [hop], #8");
    r_.op("lsrs t1, t1, #1");
    r_.op("add input, t0");
    r_.op("add weights, t1");
    r_.op("bcc {}b", int{next_run});
  }

  void point_at_output() {
    r_.op("ldr output, [sp, #{}]", int{output_at});
    r_.op("ldr t1, [weights], #4");
    r_.op("add output, t1");
  }

  void transfer_sums(const char* instruction) {
    for (int channel = 0; channel < tiling_.channels; ++channel) {
      r_.op("{}{} {}, [output, #{}]", instruction, tiling_.is_wide ? "d" : "", sum_name(tiling_, 0, channel),
            channel * (tiling_.is_wide ? 8 : 4));
    }
  }

  // It sets the flags from the output's offset.
  void write_end(int pixels) {
    point_at_output();
    if (tiling_.keeps_sums()) {
      transfer_sums("str");
    } else if (tiling_.is_wide) {
      write_wide_results(pixels);
    } else {
      r_.comment("Rescale, clamp and store the sums.");
      dialect_.write_results(r_, tiling_, pixels);
    }
    r_.op("cmp t1, #0");
  }

  // A channel's factors are an addend of 64 bits, which holds the bias and the rounding; the fraction; and a
  // byte for each of three shifts.
  void write_wide_results(int pixels) {
    constexpr int factor_bytes = 16;
    r_.comment("Rescale, clamp and store the sums.");
    for (int channel = 0; channel < tiling_.channels; ++channel) {
      r_.op("ldrd t2, t3, [weights, #8]");
      for (int pixel = 0; pixel < pixels; ++pixel) {
        const int sum = pixel * tiling_.channels + channel;
        const std::string low = fmt::format("low{}", sum);
        pixel + 1 < pixels ? r_.op("ldrd t0, t1, [weights]")
                           : r_.op("ldrd t0, t1, [weights], #{}", factor_bytes);
        r_.op("umlal t0, t1, {}, t2", low);
        r_.op("mla t1, high{}, t2, t1", sum);
        r_.op("lsr {}, t3, #8", low);
        r_.op("lsr high{}, t3, #16", sum);
        r_.op("lsr t0, t0, t3");
        r_.op("lsl t1, t1, {}", low);
        r_.op("orr t0, t0, t1");
        r_.op("asr {}, t0, high{}", low, sum);
        write_limits(r_, tiling_.limits, low, "t0", false);
        write_store(r_, low, pixel * tiling_.output_step_bytes + int64_t{channel} * value_bytes, "t0");
      }
    }
    r_.op("ldr t1, [weights, #{}]", -4 - tiling_.channels * factor_bytes);
  }

  const TileDialect& dialect_;
  const Tiling& tiling_;
  Routine r_;
  int64_t moved_input_bytes_ = 0;
};

}  // namespace

std::string sum_name(const Tiling& tiling, int pixel, int channel) {
  const int index = pixel * tiling.channels + channel;
  return tiling.is_wide ? fmt::format("low{0}, high{0}", index) : fmt::format("sum{}", index);
}

void TileDialect::write_biases(Routine& r, const Tiling& tiling, int pixels) const {
  for (int pixel = pixels - 1; pixel >= 0; --pixel) {
    for (int channel = (tiling.channels - 1) / 2 * 2; channel >= 0; channel -= 2) {
      const std::string from = pixel + channel > 0 ? fmt::format("[weights, #{}]", 4 * channel)
                                                   : fmt::format("[weights], #{}", 4 * tiling.channels);
      channel + 1 < tiling.channels ? r.op("ldrd {}, {}, {}", sum_name(tiling, pixel, channel),
                                           sum_name(tiling, pixel, channel + 1), from)
                                    : r.op("ldr {}, {}", sum_name(tiling, pixel, channel), from);
    }
  }
}

int64_t steps_in_pass(int64_t steps, int64_t most) {
  for (int64_t count = most; 2 * count >= most; --count) {
    if (steps % count == 0) return count;
  }
  return most;
}

TileRoutine tile_routine(const TileDialect& dialect, const Prices& prices, const Tiling& tiling) {
  static Memo<std::tuple<std::string, Prices, Tiling>, TileRoutine> routines;
  return routines.of({dialect.name(), prices, tiling},
                     [&] { return Writer(dialect, prices, tiling).write(); });
}

}  // namespace snugc::s16
