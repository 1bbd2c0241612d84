// Convolutions and dense layers. Each output is a dot product in the one wide accumulator, ACCX. A channel's
// weights and rescaling stay in registers while it is made for all of a call's pixels, so a call reads each
// weight from flash once.
#include <algorithm>
#include <cstring>
#include <deque>

#include "kernels/filters.h"
#include "kernels/patches.h"
#include "kernels/pie/pie.h"
#include "kernels/pie/rescale.h"
#include "kernels/scan.h"

namespace snugc::pie {
namespace {

constexpr int accumulator_bits = 40;
constexpr int64_t most_unrolled_bytes = 600;  // for a pixel; a branch must reach past two
// With fewer patches, loading a channel's weights and rescaling costs as much as using them.
constexpr int64_t worthwhile_batch_bytes = 1024;
constexpr int64_t worthwhile_batch_pixels = 16;

// What a routine is quickest for. It takes any other runs of as many vectors in all, at any address.
struct UsualPatch {
  int64_t vectors = 1;
  int64_t runs = 1;
  std::optional<int64_t> step_bytes;  // none if every patch is one run, and they lie back to back

  bool is_adjacent() const { return !step_bytes; }
  int64_t unrolled_bytes() const { return 7 * vectors + 9 * runs + 56; }
  bool fits_loop() const { return unrolled_bytes() <= most_loop_bytes; }
};

enum Frame {
  input_at = 0,
  more_pixels_at = 4,
  next_out_at = 8,
  channels_left_at = 12,
  first_run_at = 16,
  last_run_at = 20,
  run_vectors_at = 24,
  pixel_step_at = 28,
  filter_at = 32,
  frame_bytes = 36
};

// The instructions of one way through a routine.
struct Cost {
  int64_t per_channel = 0;  // with its first pixel
  int64_t per_pixel = 0;
  int64_t per_run = 0;                // of each pixel
  std::optional<int64_t> per_single;  // for each channel, if a call of one pixel has a way of its own

  int64_t of_channel(Patches call) const {
    if (call.pixels == 1 && per_single) return *per_single;
    return per_channel + (call.pixels - 1) * per_pixel + call.pixels * call.runs * per_run;
  }
};

class ConvWriter {
 public:
  ConvWriter(const UsualPatch& usual, const Rescaling& rescaling)
      : usual_(usual),
        vectors_(usual.vectors),
        held_(vectors_ <= 7 ? vectors_ : 5),
        rescaling_(rescaling),
        r_(fmt::format(
               "snug_pie_conv_{}{}{}", vectors_ * vector_bytes,
               usual.is_adjacent() ? "" : fmt::format("_in_{}_by_{}", usual.runs, usual.step_bytes.value()),
               rescaling.name_part()),
           "snug_patch_loop", "Each channel's weights are its rescaling, and then its filter.",
           {"patches/from", "out/at", "left", "weights", "channels/run", "out_step", "bias", "fraction",
            "offset", "sum", "spare", "to", "least", "most"},
           frame_bytes) {}

  PatchLoop write() {
    r_.op("l32i weights, patches, {}", int{weights_at});
    r_.op("l32i channels, patches, {}", int{channels_at});
    r_.op("l32i out_step, patches, {}", int{out_step_at});
    rescaling_.load_limits(r_, "patches");
    r_.op("addi left, left, -1");
    r_.op("s32i left, a1, {}", int{more_pixels_at});
    std::optional<Cost> usual;
    Cost other;
    if (usual_.is_adjacent()) {
      r_.op("l32i spare, patches, {}", int{runs_at});
      r_.op("l32i spare, spare, 0");
      r_.op("s32i spare, a1, {}", int{input_at});
      r_.op("extui spare, spare, 0, 4");
      r_.op("bnez spare, @misaligned");
      if (held_ == vectors_) r_.op("beqz left, @single");
      usual = write_usual();
      if (held_ == vectors_) r_.apart([&] { usual->per_single = write_single(); });
      r_.label("misaligned");
      r_.apart([&] { describe_runs(); });
    } else {
      describe_runs();
      r_.op("bnez sum, @unaligned");
      if (usual_.unrolled_bytes() <= most_unrolled_bytes) {
        r_.op("addi spare, spare, {}", -usual_.runs);
        r_.op("bnez spare, @aligned");
        usual = write_usual();
      }
      other = write_any_runs(true);
    }
    write_any_runs(false);
    const auto work = [=, per_call = r_.instructions(), runs = usual_.runs,
                       bytes = (vectors_ + 1) * vector_bytes](Patches call) {
      const Cost cost = usual && call.runs == runs ? *usual : other;
      return Work{.cycles = per_call + 3 * call.runs + call.channels * cost.of_channel(call),
                  .weight_bytes = call.channels * bytes};
    };
    return {.name = "pie conv", .function = r_.name(), .source = r_.source("common/patches"), .work = work};
  }

 private:
  using Lines = std::deque<std::string>;

  Lines finishing() const {
    const std::vector<std::string> lines = rescaling_.instructions("bias", "fraction", "offset", "spare");
    Lines all(lines.begin(), lines.end());
    all.insert(all.end(), {"s8i sum, to, 0", "add to, to, out_step"});
    return all;
  }

  void write_lines(Lines& lines, size_t most = SIZE_MAX) {
    for (; most > 0 && !lines.empty(); --most, lines.pop_front()) r_.op("{}", lines.front());
  }

  // It frees two registers for `at` and `run`. It leaves the count of runs in `spare`, and their misalignment
  // in `sum`.
  void describe_runs() {
    r_.op("s32i out, a1, {}", int{next_out_at});
    r_.op("s32i channels, a1, {}", int{channels_left_at});
    r_.op("l32i run, patches, {}", int{runs_at});
    r_.op("l32i spare, patches, {}", int{run_count_at});
    r_.op("l32i to, patches, {}", int{run_bytes_at});
    r_.op("l32i sum, patches, {}", int{step_at});
    r_.op("s32i run, a1, {}", int{first_run_at});
    r_.op("srli to, to, 4");
    r_.op("s32i to, a1, {}", int{run_vectors_at});
    r_.op("s32i sum, a1, {}", int{pixel_step_at});
    r_.op("mov to, run");
    r_.loop("spare", [&] {
      r_.op("l32i from, to, 0");
      r_.op("addi to, to, 4");
      r_.op("or sum, sum, from");
    });
    r_.op("s32i to, a1, {}", int{last_run_at});
    r_.op("extui sum, sum, 0, 4");
  }

  void load_rescaling() {
    r_.op("l32i spare, weights, 12");
    r_.op("l32i bias, weights, 0");
    r_.op("l32i fraction, weights, 4");
    r_.op("l32i offset, weights, 8");
    rescaling_.load_general(r_, 0);
    r_.op("ssr spare");
    r_.op("addi weights, weights, 16");
  }

  // A loop of the hardware leaves `left` as it is.
  void begin_channel(std::string_view label, bool has_runs, bool counts_pixels) {
    r_.label(label);
    load_rescaling();
    if (counts_pixels) r_.op("l32i left, a1, {}", int{more_pixels_at});
    if (has_runs) {
      r_.op("l32i to, a1, {}", int{next_out_at});
      r_.op("movi at, 0");
      r_.op("addi spare, to, 1");
      r_.op("s32i spare, a1, {}", int{next_out_at});
    } else {
      r_.op("l32i from, a1, {}", int{input_at});
      r_.op("mov to, out");
      r_.op("addi out, out, 1");
    }
  }

  void end_channel(std::string_view label, bool has_runs) {
    const char* count = has_runs ? "spare" : "channels";
    if (has_runs) r_.op("l32i spare, a1, {}", int{channels_left_at});
    r_.op("addi {0}, {0}, -1", count);
    if (has_runs) r_.op("s32i spare, a1, {}", int{channels_left_at});
    r_.op("bnez {}, @{}", count, label);
    r_.op("retw");
  }

  // The first vectors of a filter are held. The others pass through q5 and q6, each loaded a step early.
  int64_t weights_register(int64_t index) const {
    return index < held_ ? index : held_ + (index - held_) % 2;
  }

  void begin_run(int64_t run) {
    if (!usual_.is_adjacent()) {
      r_.op("l32i from, run, {}", 4 * run);
      r_.op("add from, from, at");
    }
    r_.op("ee.vld.128.ip q7, from, 16");
  }

  void write_step(int64_t index) {
    const int64_t next = index + 1, run_vectors = vectors_ / usual_.runs;
    if (next >= held_ && next < vectors_) {
      const int64_t back_bytes = (held_ - next) * vector_bytes;
      const bool is_last = next + 1 == vectors_, is_near = back_bytes >= -2048;
      r_.op("ee.vld.128.ip q{}, weights, {}", weights_register(next),
            !is_last  ? vector_bytes
            : is_near ? back_bytes
                      : 0);
      if (is_last && !is_near) r_.add_constant("weights", back_bytes, "spare");
    }
    if (next % run_vectors != 0)
      return r_.op("ee.vmulas.s8.accx.ld.ip q7, from, 16, q7, q{}", weights_register(index));
    r_.op("ee.vmulas.s8.accx q7, q{}", weights_register(index));
    if (next < vectors_) begin_run(next / run_vectors);
  }

  // The last pixel is finished between this one's first steps, each of which would wait for its load. Gives
  // the instructions that it loops over.
  int64_t write_pixel(bool finishes_last) {
    Lines others = finishes_last ? finishing() : Lines{};
    begin_run(0);
    if (finishes_last) r_.op("rur.accx_0 sum");
    r_.op("ee.zero.accx");
    int64_t index = 0, looped = 0;
    for (; index < held_; ++index) {
      write_step(index);
      write_lines(others, index + 1 < held_ ? 1 : SIZE_MAX);
    }
    if (usual_.is_adjacent() && !usual_.fits_loop()) {
      const int64_t turns = (vectors_ - held_ - 2) / 2;
      r_.set_constant("spare", turns);
      looped = turns * r_.loop("spare", [&] {
        write_step(index);
        write_step(index + 1);
      });
      index += 2 * turns;
    }
    for (; index < vectors_; ++index) write_step(index);
    if (!usual_.is_adjacent()) r_.add_constant("at", usual_.step_bytes.value(), "spare");
    return looped;
  }

  Cost write_usual() {
    Cost cost;
    int64_t looped = 0;
    cost.per_channel = r_.apart([&] {
      begin_channel("channel", !usual_.is_adjacent(), !usual_.fits_loop());
      for (int64_t index = 0; index < held_; ++index) r_.op("ee.vld.128.ip q{}, weights, 16", index);
      looped = write_pixel(false);
      if (usual_.fits_loop()) {
        cost.per_pixel = r_.loop("left", [&] { write_pixel(true); });
      } else {
        r_.op("beqz left, @last");
        r_.label("pixel");
        cost.per_pixel = looped + r_.apart([&] {
          write_pixel(true);
          r_.op("addi left, left, -1");
          r_.op("bnez left, @pixel");
        });
        r_.label("last");
      }
      r_.add_constant("weights", (vectors_ - held_) * vector_bytes, "spare");
      r_.op("rur.accx_0 sum");
      Lines last = finishing();
      write_lines(last, last.size() - 1);
      end_channel("channel", !usual_.is_adjacent());
    });
    cost.per_channel += looped;
    return cost;
  }

  // One pixel stays in registers instead, while the weights pass. Gives the instructions of a channel.
  int64_t write_single() {
    r_.label("single");
    r_.op("l32i from, a1, {}", int{input_at});
    for (int64_t index = 0; index < vectors_; ++index) r_.op("ee.vld.128.ip q{}, from, 16", index);
    r_.op("mov to, out");
    r_.op("movi out_step, 1");
    const int64_t per_channel = r_.loop("channels", [&] {
      load_rescaling();
      r_.op("ee.vld.128.ip q7, weights, 16");
      r_.op("ee.zero.accx");
      for (int64_t index = 0; index + 1 < vectors_; ++index)
        r_.op("ee.vmulas.s8.accx.ld.ip q7, weights, 16, q7, q{}", index);
      r_.op("ee.vmulas.s8.accx q7, q{}", vectors_ - 1);
      r_.op("rur.accx_0 sum");
      Lines lines = finishing();
      write_lines(lines);
    });
    r_.op("retw");
    return per_channel;
  }

  // Each step multiplies the vector before it, and the first multiplies by zero. Gives the instructions of a
  // vector.
  int64_t write_run(bool is_aligned) {
    r_.op("l32i from, run, 0");
    r_.op("addi run, run, 4");
    r_.op("add from, from, at");
    return r_.loop("spare", [&] {
      r_.op("ee.vmulas.s8.accx.ld.ip q1, weights, 16, q0, q1");
      if (is_aligned) return r_.op("ee.vld.128.ip q0, from, 16");
      r_.op("addi from, from, 15");
      r_.op("ee.ld.128.usar.ip q2, from, 0");
      r_.op("addi from, from, -15");
      r_.op("ee.ld.128.usar.ip q0, from, 16");
      r_.op("ee.src.q q0, q0, q2");
    });
  }

  Cost write_any_runs(bool is_aligned) {
    const std::string name = is_aligned ? "aligned" : "unaligned";
    Cost cost;
    int64_t per_vector = 0;
    cost.per_channel = r_.apart([&] {
      begin_channel(name, true, true);
      r_.op("s32i weights, a1, {}", int{filter_at});
      cost.per_pixel = r_.apart([&] {
        r_.label(name + "_pixel");
        r_.op("l32i weights, a1, {}", int{filter_at});
        r_.op("l32i run, a1, {}", int{first_run_at});
        r_.op("l32i sum, a1, {}", int{last_run_at});
        r_.op("l32i spare, a1, {}", int{run_vectors_at});
        r_.op("ee.zero.accx");
        r_.op("ee.zero.q q0");
        cost.per_run = r_.apart([&] {
          r_.label(name + "_run");
          per_vector = write_run(is_aligned);
          r_.op("bne run, sum, @{}_run", name);
        });
        r_.op("l32i spare, a1, {}", int{pixel_step_at});
        r_.op("ee.vmulas.s8.accx q0, q1");
        r_.op("add at, at, spare");
        r_.op("addi left, left, -1");
        r_.op("rur.accx_0 sum");
        Lines lines = finishing();
        write_lines(lines);
        r_.op("bgez left, @{}_pixel", name);
      });
      end_channel(name, true);
    });
    cost.per_pixel += vectors_ * per_vector;
    cost.per_channel += cost.per_pixel;
    return cost;
  }

  UsualPatch usual_;
  int64_t vectors_;
  int64_t held_;
  const Rescaling& rescaling_;
  Routine r_;
};

bool reads_in_place(const ConvLayer& layer) {
  return layer.input.channels / layer.groups % vector_bytes == 0;
}

UsualPatch usual_patch(const ConvLayer& layer) {
  const int64_t vectors = ceil_div(filter_depth(layer), vector_bytes);
  if (!reads_in_place(layer) || is_pointwise(layer)) return {vectors};
  const bool joins_taps = layer.groups == 1 && layer.window.x.dilation == 1;
  return {vectors, joins_taps ? layer.window.y.size : window_taps(layer), step_bytes(layer)};
}

}  // namespace

Kernels conv_kernels(const ConvLayer& layer, const KernelLookup& lookup) {
  const std::optional<Rescaling> rescaling = rescaling_of(layer, accumulator_bits);
  if (!rescaling) return {};
  const int64_t depth = filter_depth(layer), patch_bytes = round_up(depth, vector_bytes);
  PatchLoop loop = ConvWriter(usual_patch(layer), *rescaling).write();
  loop.weights = [=, weights = layer.weights, all = rescaling->channels](Range channels) {
    const auto make = [=](int64_t piece, std::span<uint8_t> out) {
      std::memcpy(out.data(), &all[channels.first + piece], sizeof(ChannelRescale));
      weights.read((channels.first + piece) * depth, out.subspan(sizeof(ChannelRescale), depth));
    };
    return piecewise_constant("pack(" + weights.description() + ")", channels.size(),
                              vector_bytes + patch_bytes, make);
  };
  loop.run_multiple_bytes = loop.alignment_bytes = vector_bytes;
  loop.tile_pixels = std::clamp<int64_t>(worthwhile_batch_bytes / patch_bytes, 1, worthwhile_batch_pixels);

  loop.spare_padding_bytes = spare_padding_bytes;

  KernelLookup for_driver = lookup;
  for_driver.is_word_aligned = false;  // the routine checks
  Kernels kernels = patch_conv_kernels(layer, loop, for_driver);
  if (is_worth_its_scratch(kernels.back(), kernels.front(), lookup)) kernels.erase(kernels.begin());
  for (Kernel& kernel : kernels)
    kernel = aligned(std::move(kernel), reads_in_place(layer) ? vector_bytes : word_bytes, lookup);
  return kernels;
}

}  // namespace snugc::pie
