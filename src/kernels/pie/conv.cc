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

namespace snugc::pie {
namespace {

constexpr int accumulator_bits = 40;
constexpr int64_t most_unrolled_vectors = 28;
// With fewer patches, loading a channel's weights and rescaling costs as much as using them.
constexpr int64_t worthwhile_batch_bytes = 1024;
constexpr int64_t worthwhile_batch_pixels = 16;

enum Frame { input_at = 0, more_pixels_at = 4, frame_bytes = 8 };

class ConvWriter {
 public:
  ConvWriter(int64_t vectors, const Rescaling& rescaling)
      : vectors_(vectors),
        held_(vectors <= 7 ? vectors : 5),
        rescaling_(rescaling),
        r_(fmt::format("snug_pie_conv_{}{}", vectors * vector_bytes, rescaling.name_part()),
           "snug_patch_loop",
           "Each channel's weights are its rescaling, and then its filter. The patches are adjacent.",
           {"from", "out", "left", "weights", "channels", "out_step", "bias", "fraction", "offset", "sum",
            "spare", "to", "least", "most"},
           frame_bytes) {}

  PatchLoop write() {
    r_.op("l32i spare, from, {}", int{runs_at});
    r_.op("l32i weights, from, {}", int{weights_at});
    r_.op("l32i spare, spare, 0");
    r_.op("l32i channels, from, {}", int{channels_at});
    r_.op("l32i out_step, from, {}", int{out_step_at});
    rescaling_.load_limits(r_, "from");
    r_.op("addi left, left, -1");
    r_.op("s32i left, a1, {}", int{more_pixels_at});
    r_.op("s32i spare, a1, {}", int{input_at});
    r_.op("extui spare, spare, 0, 4");
    r_.op("bnez spare, @unaligned");
    int64_t per_pixel = 0;
    const int64_t per_channel = r_.apart([&] { per_pixel = write_aligned(); }) + looped_instructions_;
    r_.op("retw");
    r_.apart([&] { write_unaligned(); });
    const auto work = [=, per_call = r_.instructions(), bytes = (vectors_ + 1) * vector_bytes](Patches call) {
      return Work{.cycles = per_call + call.channels * (per_channel + (call.pixels - 1) * per_pixel),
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

  void begin_channel(std::string_view label) {
    r_.label(label);
    r_.op("l32i spare, weights, 12");
    r_.op("l32i bias, weights, 0");
    r_.op("l32i fraction, weights, 4");
    r_.op("l32i offset, weights, 8");
    r_.op("ssr spare");
    r_.op("addi weights, weights, 16");
    r_.op("l32i from, a1, {}", int{input_at});
    r_.op("l32i left, a1, {}", int{more_pixels_at});
    r_.op("mov to, out");
  }

  void end_channel(std::string_view label, int64_t vectors_left) {
    r_.add_constant("weights", vectors_left * vector_bytes, "spare");
    r_.op("addi out, out, 1");
    r_.op("addi channels, channels, -1");
    r_.op("bnez channels, @{}", label);
  }

  // The first vectors of a filter are held. The others pass through q5 and q6, each loaded a step early.
  int64_t weights_register(int64_t index) const {
    return index < held_ ? index : held_ + (index - held_) % 2;
  }

  void write_step(int64_t index) {
    if (const int64_t next = index + 1; next >= held_ && next < vectors_) {
      const int64_t back_bytes = (held_ - next) * vector_bytes, is_near = back_bytes >= -2048;
      r_.op("ee.vld.128.ip q{}, weights, {}", weights_register(next),
            next + 1 < vectors_ ? vector_bytes : is_near * back_bytes);
      if (next + 1 == vectors_ && !is_near) r_.add_constant("weights", back_bytes, "spare");
    }
    if (index + 1 == vectors_) return r_.op("ee.vmulas.s8.accx q7, q{}", weights_register(index));
    r_.op("ee.vmulas.s8.accx.ld.ip q7, from, 16, q7, q{}", weights_register(index));
  }

  // The last pixel is finished between this one's first steps, each of which would wait for its load.
  void write_pixel(bool finishes_last) {
    Lines others = finishes_last ? finishing() : Lines{};
    r_.op("ee.vld.128.ip q7, from, 16");
    if (finishes_last) r_.op("rur.accx_0 sum");
    r_.op("ee.zero.accx");
    int64_t index = 0;
    for (; index < held_; ++index) {
      write_step(index);
      write_lines(others, index + 1 < held_ ? 1 : SIZE_MAX);
    }
    if (vectors_ > most_unrolled_vectors) {
      const int64_t turns = (vectors_ - held_ - 2) / 2;
      r_.set_constant("spare", turns);
      looped_instructions_ = turns * r_.loop("spare", [&] {
        write_step(index);
        write_step(index + 1);
      });
      index += 2 * turns;
    }
    for (; index < vectors_; ++index) write_step(index);
  }

  // Gives the instructions of each pixel after the first.
  int64_t write_aligned() {
    begin_channel("channel");
    for (int64_t index = 0; index < held_; ++index) r_.op("ee.vld.128.ip q{}, weights, 16", index);
    write_pixel(false);
    int64_t per_pixel = 0;
    if (vectors_ <= most_unrolled_vectors) {
      per_pixel = r_.loop("left", [&] { write_pixel(true); });
    } else {
      r_.op("beqz left, @last");
      r_.label("pixel");
      per_pixel = looped_instructions_ + r_.apart([&] {
        write_pixel(true);
        r_.op("addi left, left, -1");
        r_.op("bnez left, @pixel");
      });
      r_.label("last");
    }
    r_.op("rur.accx_0 sum");
    Lines last = finishing();
    write_lines(last, last.size() - 1);
    end_channel("channel", vectors_ - held_);
    return per_pixel;
  }

  void write_unaligned() {
    begin_channel("unaligned");
    r_.label("unaligned_pixel");
    r_.op("ee.zero.accx");
    r_.op("ee.ld.128.usar.ip q0, from, 16");
    r_.set_constant("spare", vectors_);
    r_.loop("spare", [&] {
      r_.op("ee.ld.128.usar.ip q1, from, 16");
      r_.op("ee.vld.128.ip q2, weights, 16");
      r_.op("ee.src.q.qup q3, q0, q1");
      r_.op("ee.vmulas.s8.accx q3, q2");
    });
    r_.op("addi from, from, -16");
    r_.add_constant("weights", -vectors_ * vector_bytes, "spare");
    r_.op("rur.accx_0 sum");
    Lines lines = finishing();
    write_lines(lines);
    r_.op("addi left, left, -1");
    r_.op("bgez left, @unaligned_pixel");
    end_channel("unaligned", vectors_);
    r_.op("retw");
  }

  int64_t vectors_;
  int64_t held_;
  const Rescaling& rescaling_;
  Routine r_;
  int64_t looped_instructions_ = 0;  // of each pixel
};

}  // namespace

Kernels conv_kernels(const ConvLayer& layer, const KernelLookup& lookup) {
  const std::optional<Rescaling> rescaling = rescaling_of(layer, accumulator_bits);
  if (!rescaling) return {};
  const int64_t depth = filter_depth(layer), patch_bytes = round_up(depth, vector_bytes);
  PatchLoop loop = ConvWriter(patch_bytes / vector_bytes, *rescaling).write();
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

  // The routine takes one run for each patch, at any address. So only a 1x1 layer is read where it lies.
  const bool is_in_place = is_pointwise(layer) && depth == patch_bytes;
  KernelLookup for_driver = lookup;
  for_driver.is_word_aligned = !is_in_place;
  Kernels kernels = patch_conv_kernels(layer, loop, for_driver);
  // The least scratch would run at a plan's peak, where it saves under 1 KiB. It must not cost much time.
  if (6 * lookup.cycles_of(kernels.front()) > 7 * lookup.cycles_of(kernels.back()))
    kernels.erase(kernels.begin());
  for (Kernel& kernel : kernels)
    kernel = aligned(std::move(kernel), is_in_place ? vector_bytes : word_bytes, lookup);
  return kernels;
}

}  // namespace snugc::pie
