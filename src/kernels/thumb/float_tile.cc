#include "kernels/thumb/float_tile.h"

#include <array>
#include <bit>
#include <cmath>

#include "base/integers.h"
#include "base/memo.h"
#include "kernels/runtime.h"
#include "kernels/thumb/routine.h"

namespace snugc::thumb {
namespace {

using timing::Core;

constexpr int lanes = 4;
constexpr int float_bytes = 4;

// Places in a snug_float_tile, a snug_stretch, a snug_panels and the frame.
namespace at {
constexpr int end = 4, weights = 8, out = 12, offset = 20, done_steps = 24, biases = 28;
constexpr int steps = 4, next_stretch = 24;
constexpr int pixel_bytes = 8, scales_bytes = 12;
constexpr int panels = 0, channel_bytes = 4;
}  // namespace at

enum Label : uint8_t {
  next_panel = 1,
  started,
  next_stretch,
  next_round,
  rest,
  next_step,
  stepped,
  summed,
  finished
};

// On a Cortex-M4 or M33, a fused multiply-add takes three cycles, and its two halves take one each.
bool fuses(const FloatTile& tile) { return tile.prices.core == Core::m7 || tile.prices.core == Core::m55; }

// Writes the code for panels of one width. Sums start at s16 if they are scalars. Vectors of them end at q7,
// and those of a dot tile are then added up into their first lanes.
class PanelWriter {
 public:
  PanelWriter(Routine& routine, const FloatTile& tile, int width)
      : r_(routine), tile_(tile), width_(width), vectors_(static_cast<int>(ceil_div(width, lanes))) {}

  // `advance` may end it with a jump back.
  PanelWork write(const Routine::Writer& advance) {
    PanelWork work;
    work.once = r_.times(0, [&] {
      start();
      r_.op("ldrd stretch, t0, [tile]");
      r_.op("cmp stretch, t0");
      r_.op("beq {}f", int{summed});
      r_.label(next_stretch);
      work.stretch = r_.times(0, [&] { stretch(work); });
      r_.label(summed);
      finish();
      advance();
    });
    return work;
  }

 private:
  bool is_dot() const { return tile_.form == TileForm::dot; }
  bool is_depthwise() const { return tile_.form == TileForm::depthwise; }
  bool has_vector_sums() const { return tile_.has_vectors && !is_dot(); }
  int weight_bytes() const { return tile_.is_hybrid ? 1 : float_bytes; }
  int lanes_of(int vector) const { return std::min(lanes, width_ - vector * lanes); }

  static int first_vector_sum(const FloatTile& tile) { return tile.form == TileForm::ordinary ? 2 : 4; }
  int vector_sum(int pixel, int vector) const { return first_vector_sum(tile_) + pixel * vectors_ + vector; }
  int scalar_sum(int pixel, int channel) const {
    return is_dot() ? lanes * vector_sum(pixel, 0) : 16 + pixel * width_ + channel;
  }

  template <typename Visit>
  void each_sum(Visit visit) const {
    for (int column = 0; column < (has_vector_sums() ? vectors_ : width_); ++column) {
      for (int pixel = 0; pixel < tile_.pixels; ++pixel) visit(pixel, column);
    }
  }

  void set_predicate() {
    if (!has_vector_sums() || width_ % lanes == 0) return;
    r_.op("mov lr, #{}", width_ % lanes);
    r_.op("vctp.32 lr");
  }

  // Of a vector of channels. The last may be partial.
  void move_vector(const char* verb, int number, std::string_view base, int vector) {
    const bool is_partial = lanes_of(vector) < lanes;
    if (is_partial) r_.op("vpst");
    r_.op("{}{}.32 q{}, [{}, #{}]", verb, is_partial ? "t" : "", number, base, vector * lanes * float_bytes);
  }

  // A Cortex-M7 runs single loads beside its arithmetic, but not multiple ones.
  void load_scalars(int first, int count, std::string_view base, int offset_bytes, bool advances) {
    if (tile_.prices.core != Core::m7 && advances)
      return r_.op("vldmia {}!, {{s{}{}}}", base, first,
                   count > 1 ? fmt::format("-s{}", first + count - 1) : "");
    for (int index = 0; index < count; ++index)
      r_.op("vldr s{}, [{}, #{}]", first + index, base, offset_bytes + index * float_bytes);
    if (advances) r_.op("add {0}, {0}, #{1}", base, count * float_bytes);
  }

  // Leaves each pixel's address in its `in`.
  void point_at_outputs() {
    r_.op("ldrd in0, t1, [tile, #{}]", at::out);
    r_.op("ldr t0, [sp, #{}]", at::channel_bytes);
    r_.op("add in0, in0, t0");
    for (int pixel = 1; pixel < tile_.pixels; ++pixel) r_.op("add in{}, in{}, t1", pixel, pixel - 1);
  }

  void move_sums(bool stores) {
    set_predicate();
    each_sum([&](int pixel, int column) {
      const std::string base = fmt::format("in{}", pixel);
      if (has_vector_sums()) {
        move_vector(stores ? "vstrw" : "vldrw", vector_sum(pixel, column), base, column);
      } else if (width_ == 1) {
        r_.op("{} s{}, [{}]", stores ? "vstr" : "vldr", scalar_sum(pixel, 0), base);
      } else if (column == 0) {
        r_.op("{} {}, {{s{}-s{}}}", stores ? "vstmia" : "vldmia", base, scalar_sum(pixel, 0),
              scalar_sum(pixel, width_ - 1));
      }
    });
  }

  void start() {
    r_.op("ldr t0, [tile, #{}]", at::done_steps);
    if (!tile_.has_vectors) r_.op("mov t1, #0");
    each_sum([&](int pixel, int column) {
      tile_.has_vectors ? r_.op("vmov.i32 q{}, #0", vector_sum(pixel, column))
                        : r_.op("vmov s{}, t1", scalar_sum(pixel, column));
    });
    r_.op("cmp t0, #0");
    r_.op("beq {}f", int{started});
    r_.times(0, [&] {
      point_at_outputs();
      move_sums(false);
    });
    r_.count({.cycles = 1 + tile_.prices.jump_wait_cycles});
    r_.label(started);
    if (!is_depthwise()) return;
    r_.op("ldrd t0, t1, [sp, #{}]", at::panels);
    r_.op("ldr t2, [tile, #{}]", at::offset);
    r_.op("ldr t3, [t0, #{}]", at::pixel_bytes);
    r_.op("add t2, t2, t1");
    set_predicate();
  }

  // Runs `body` lr times, which the last instruction has set.
  Work loop(Label label, Label after, bool may_skip, const Routine::Writer& body) {
    if (tile_.has_vectors) {
      may_skip ? r_.op("wls lr, lr, {}f", int{after}) : r_.op("dls lr, lr");
    } else if (may_skip) {
      r_.op("beq {}f", int{after});
    }
    const Work once = r_.loop(label, 0, [&] {
      body();
      if (!tile_.has_vectors) r_.op("subs lr, lr, #1");
      r_.op("{} {}b", tile_.has_vectors ? "le lr," : "bne", int{label});
    });
    if (may_skip) r_.label(after);
    return once;
  }

  void stretch(PanelWork& work) {
    r_.op("ldm stretch, {{weights, steps, in0{}}}",
          tile_.pixels > 1 ? fmt::format("-in{}", tile_.pixels - 1) : "");
    if (!is_depthwise()) r_.op("ldr t2, [tile, #{}]", at::offset);
    for (int pixel = 0; pixel < tile_.pixels; ++pixel) r_.op("add in{0}, in{0}, t2", pixel);
    const auto step_bytes = static_cast<unsigned>(width_ * weight_bytes());
    if (std::has_single_bit(step_bytes)) {
      r_.op("add weights, panel, weights, lsl #{}", std::countr_zero(step_bytes));
    } else {
      r_.op("mov t0, #{}", step_bytes);
      r_.op("mla weights, weights, t0, panel");
    }
    const int round = tile_.round_steps();
    const bool has_rest = round > 1 && tile_.has_any_steps;
    round > 1 ? r_.op("lsrs lr, steps, #{}", std::countr_zero(static_cast<unsigned>(round)))
              : r_.op("mov lr, steps");
    work.round = loop(next_round, rest, has_rest, [&] { steps(round); });
    if (has_rest) {
      r_.op("ldr lr, [stretch, #{}]", at::steps);
      r_.op("ands lr, lr, #{}", round - 1);
      work.step = is_dot() ? dot_rest() : loop(next_step, stepped, true, [&] { steps(1); });
    }
    r_.op("ldr t0, [tile, #{}]", at::end);
    r_.op("add stretch, stretch, #{}", at::next_stretch);
    r_.op("cmp stretch, t0");
    r_.op("bne {}b", int{next_stretch});
  }

  void steps(int count) {
    if (is_dot()) {
      for (int vector = 0; vector < count / lanes; ++vector) dot_vector(vector);
    } else {
      tile_.has_vectors ? vector_steps(count) : scalar_steps(count);
    }
    for (int pixel = 0; is_depthwise() && pixel < tile_.pixels; ++pixel) r_.op("add in{0}, in{0}, t3", pixel);
  }

  void dot_vector(int turn) {
    r_.op("vldrw.32 q{}, [weights], #16", turn % 2);
    for (int pixel = 0; pixel < tile_.pixels; ++pixel) {
      const int input = 2 + (turn * tile_.pixels + pixel) % 2;
      r_.op("vldrw.32 q{}, [in{}], #16", input, pixel);
      r_.op("vfma.f32 q{}, q{}, q{}", vector_sum(pixel, 0), turn % 2, input);
    }
  }

  Work dot_rest() {
    r_.op("wlstp.32 lr, lr, {}f", int{stepped});
    const Work once = r_.loop(next_step, 0, [&] {
      dot_vector(0);
      r_.op("letp lr, {}b", int{next_step});
    });
    r_.label(stepped);
    return once / 2;
  }

  void vector_steps(int count) {
    constexpr std::array<std::array<const char*, 2>, 3> inputs = {
        {{"t0", "t1"}, {"t2", "t3"}, {"in3", "steps"}}};
    for (int step = 0, turn = 0; step < count; ++step) {
      for (int pixel = 0; !is_depthwise() && step % 2 == 0 && pixel < tile_.pixels; ++pixel) {
        const auto [first, second] = inputs.at(pixel);
        count > 1 ? r_.op("ldrd {}, {}, [in{}], #8", first, second, pixel)
                  : r_.op("ldr {}, [in{}], #4", first, pixel);
      }
      for (int vector = 0; vector < vectors_; ++vector, ++turn) {
        r_.op("{} q{}, [weights], #{}", tile_.is_hybrid ? "vldrb.s32" : "vldrw.32", turn % 2,
              lanes_of(vector) * weight_bytes());
        if (tile_.is_hybrid) r_.op("vcvt.f32.s32 q{0}, q{0}", turn % 2);
        for (int pixel = 0; pixel < tile_.pixels; ++pixel) {
          const int input = 2 + (turn * tile_.pixels + pixel) % 2;
          if (is_depthwise()) move_vector("vldrw", input, fmt::format("in{}", pixel), vector);
          r_.op("vfma.f32 q{}, q{}, {}", vector_sum(pixel, vector), turn % 2,
                is_depthwise() ? fmt::format("q{}", input) : inputs.at(pixel).at(step % 2));
        }
      }
    }
  }

  void load_scalar_weights(int first, int count) {
    if (!tile_.is_hybrid) return load_scalars(first, count, "weights", 0, true);
    for (int index = 0; index < count; index += 2) {
      const bool is_low = index == 0 || is_depthwise();
      const char *one = is_low ? "t0" : "t2", *other = is_low ? "t1" : "t3";
      r_.op("ldrsb {}, [weights], #1", one);
      if (index + 1 == count) {
        r_.op("vmov s{}, {}", first + index, one);
      } else {
        r_.op("ldrsb {}, [weights], #1", other);
        r_.op("vmov s{}, s{}, {}, {}", first + index, first + index + 1, one, other);
      }
    }
    for (int index = first; index < first + count; ++index) r_.op("vcvt.f32.s32 s{0}, s{0}", index);
  }

  // Four weights at a time are in s0 to s3, and inputs are from s8 on. s4 to s7 hold products, or else take
  // turns at the weights.
  void scalar_steps(int count) {
    for (int pixel = 0; !is_depthwise() && pixel < tile_.pixels; ++pixel)
      load_scalars(8 + pixel * count, count, fmt::format("in{}", pixel), 0, true);
    for (int first = 0, turn = 0; first < count * width_; first += lanes) {
      const int taken = std::min(lanes, count * width_ - first), weights = fuses(tile_) ? first % 8 : 0;
      load_scalar_weights(weights, taken);
      for (int pixel = 0; pixel < tile_.pixels; ++pixel) {
        const int own_inputs = 8 + turn++ % 2 * lanes;
        if (is_depthwise())
          load_scalars(own_inputs, taken, fmt::format("in{}", pixel), first * float_bytes, false);
        const auto sum = [&](int index) { return scalar_sum(pixel, (first + index) % width_); };
        for (int index = 0; index < taken; ++index) {
          const int input =
              is_depthwise() ? own_inputs + index : 8 + pixel * count + (first + index) / width_;
          r_.op("{}.f32 s{}, s{}, s{}", fuses(tile_) ? "vfma" : "vmul",
                fuses(tile_) ? sum(index) : lanes + index, weights + index, input);
        }
        for (int index = 0; !fuses(tile_) && index < taken; ++index)
          r_.op("vadd.f32 s{0}, s{0}, s{1}", sum(index), lanes + index);
      }
    }
  }

  // With the scales or the biases that `weights` points at.
  void combine(const char* verb) {
    each_sum([&](int pixel, int column) {
      if (has_vector_sums()) {
        if (pixel == 0) r_.op("vldrw.32 q{}, [weights, #{}]", column % 2, column * lanes * float_bytes);
        r_.op("{0}.f32 q{1}, q{1}, q{2}", verb, vector_sum(pixel, column), column % 2);
      } else {
        if (pixel == 0) r_.op("vldr s{}, [weights, #{}]", column % 8, column * float_bytes);
        r_.op("{0}.f32 s{1}, s{1}, s{2}", verb, scalar_sum(pixel, column), column % 8);
      }
    });
  }

  // NaN stays NaN. The one that Helium makes has no sign, so it passes a lower limit as the largest integer.
  void limit(float bound, bool is_lower) {
    if (std::isinf(bound)) return;
    r_.set_constant("t2", std::bit_cast<uint32_t>(bound));
    if (!has_vector_sums()) {
      r_.op("vmov s8, t2");
    } else if (is_lower) {
      r_.op("vdup.32 q0, t2");
    }
    each_sum([&](int pixel, int column) {
      if (!has_vector_sums()) {
        const char* condition = is_lower ? "mi" : "gt";
        r_.op("vcmp.f32 s{}, s8", scalar_sum(pixel, column));
        r_.op("vmrs APSR_nzcv, fpscr");
        r_.op("it {}", condition);
        r_.op("vmov{}.f32 s{}, s8", condition, scalar_sum(pixel, column));
      } else if (is_lower) {
        r_.op("{0} q{1}, q{1}, q0", bound < 0 ? "vmin.u32" : "vmax.s32", vector_sum(pixel, column));
      } else {
        r_.op("vpt.f32 gt, q{}, t2", vector_sum(pixel, column));
        r_.op("vdupt.32 q{}, t2", vector_sum(pixel, column));
      }
    });
  }

  void finish() {
    for (int pixel = 0; is_dot() && pixel < tile_.pixels; ++pixel) {
      const int first = scalar_sum(pixel, 0);
      for (const auto& [to, from] : {std::pair{0, 1}, {2, 3}, {0, 2}})
        r_.op("vadd.f32 s{0}, s{0}, s{1}", first + to, first + from);
    }
    r_.op("ldr steps, [tile, #{}]", at::biases);
    point_at_outputs();
    r_.op("cmp steps, #0");
    r_.op("beq {}f", int{finished});
    if (tile_.is_hybrid) {
      r_.op("ldr t1, [sp, #{}]", at::panels);
      r_.op("ldr t1, [t1, #{}]", at::scales_bytes);
      r_.op("add t1, t1, t0");
      r_.op("add weights, steps, t1");
      combine("vmul");
    }
    r_.op("add weights, steps, t0");
    combine("vadd");
    limit(tile_.min, true);
    limit(tile_.max, false);
    r_.label(finished);
    move_sums(true);
  }

 public:
  // Of q4 to q7.
  static int saved_vectors(const FloatTile& tile) {
    if (!tile.has_vectors) return static_cast<int>(ceil_div(int64_t{tile.pixels} * tile.width, lanes));
    return first_vector_sum(tile) + tile.pixels * static_cast<int>(ceil_div(tile.width, lanes)) - 4;
  }

 private:
  Routine& r_;
  const FloatTile& tile_;
  int width_;
  int vectors_;
};

// Says whether this build can use the routines, to both C and the assembler.
SourceRef choice_of_tiles(const FloatTile& tile) {
  const std::string text =
      fmt::format("#if {}{}\n#define SNUG_SPARE_TILES\n#endif\n",
                  tile.has_vectors ? "!defined(__ARM_FEATURE_MVE) || !(__ARM_FEATURE_MVE & 2)"
                                   : "!defined(__ARM_FP) || !(__ARM_FP & 4)",
                  fuses(tile) ? " || defined(SNUGC_EXACT_FLOATS)" : "");
  return std::make_shared<Source>(Source{.name = "floats/choice", .declarations = text, .assembly = text});
}

FloatRoutine write_routine(const FloatTile& tile) {
  const char* const form = std::array{"ordinary", "depthwise", "dot"}.at(static_cast<int>(tile.form));
  Routine r(
      tile.prices,
      fmt::format("snug_{}_{}_{}x{}", tile.is_hybrid ? "hybrid" : "float", form, tile.pixels, tile.width),
      "snug_tile_function", "Sums the products of a tile, one panel after another.");
  r.name_registers(0, {"tile", "stretch", "weights", "panel", "steps", "in0", "in1", "in2", "in3", "t0", "t1",
                       "t2", "t3"});
  r.enter(4, 11);
  if (const int saved = PanelWriter::saved_vectors(tile); saved > 0) r.save_vectors(saved);
  r.op("mov r2, #0");
  r.op("ldr panel, [tile, #{}]", at::weights);
  r.push("r1, r2", 2);

  FloatRoutine made;
  r.label(next_panel);
  made.panel = PanelWriter(r, tile, tile.width).write([&] {
    r.op("ldrd t0, t1, [sp, #{}]", at::panels);
    r.op("ldrd t2, t3, [t0]");
    r.op("add t1, t1, #{}", tile.width * float_bytes);
    r.op("str t1, [sp, #{}]", at::channel_bytes);
    r.op("add panel, panel, t3");
    r.op("cmp t1, t2");
    r.op("bne {}b", int{next_panel});
  });
  if (tile.last_width > 0) made.last_panel = PanelWriter(r, tile, tile.last_width).write([] {});
  r.leave();
  made.call = r.work();
  r.name_by_content();

  Source source = *r.source({"floats/spare_tile"});
  source.assembly = fmt::format("#ifndef SNUG_SPARE_TILES\n{}#endif\n", source.assembly);
  source.needs.insert(source.needs.begin(), choice_of_tiles(tile));
  made.source = std::make_shared<Source>(std::move(source));
  return made;
}

}  // namespace

int FloatTile::round_steps() const {
  if (form != TileForm::ordinary) return form == TileForm::dot ? 4 * lanes : 1;
  return !has_vectors && (pixels > 2 || pixels * width > 8) ? 2 : 4;
}

const FloatRoutine& float_routine(const FloatTile& tile) {
  static Memo<FloatTile, FloatRoutine> routines;
  return routines.of(tile, [&] { return write_routine(tile); });
}

}  // namespace snugc::thumb
