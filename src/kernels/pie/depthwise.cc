// Depthwise convolutions. Sixteen channels at a time are summed in QACC, whose lanes have 20 bits. Nothing
// moves those lanes to registers whole, so QACC is stored in the frame and taken apart there.
#include <algorithm>
#include <cstring>

#include "kernels/filters.h"
#include "kernels/parameters.h"
#include "kernels/patches.h"
#include "kernels/pie/pie.h"
#include "kernels/pie/rescale.h"
#include "kernels/runtime.h"

namespace snugc::pie {
namespace {

constexpr int lane_bits = 20;
constexpr int64_t most_unrolled_taps = 9;
// So many products always fit a lane. A filter whose sums might not is summed in two parts.
constexpr int64_t safe_taps = 31;

// Each half of QACC has eight lanes in 20 bytes.
enum Frame {
  half_bytes = 32,
  first_weights_at = 20,
  last_channel_at = 24,
  skip_at = 28,
  misalignment_at = 52,
  early_sums_at = 56,
  frame_bytes = 120
};

// What a row must be aligned to for its channels to be loaded as they lie; 0 if they never can be.
int64_t load_bytes(int64_t channels) {
  return channels % vector_bytes == 0 ? vector_bytes : channels == 8 ? 8 : 0;
}

class DepthwiseWriter {
 public:
  DepthwiseWriter(int64_t taps, bool has_two_parts, int64_t channels, const Rescaling& rescaling)
      : taps_(taps),
        parts_(has_two_parts ? std::vector<Range>{{0, taps / 2}, {taps / 2, taps}}
                             : std::vector<Range>{{0, taps}}),
        lanes_(std::min(channels, vector_bytes)),
        last_lanes_((channels - 1) % vector_bytes + 1),
        load_bytes_(load_bytes(channels)),
        rescaling_(rescaling),
        r_(fmt::format("snug_pie_depthwise_{}{}_{}_{}{}", taps, has_two_parts ? "_halved" : "", lanes_,
                       last_lanes_, rescaling.name_part()),
           "snug_patch_loop",
           "For each 16 channels, the weights are a vector for each tap, and then each channel's rescaling.",
           {"first", "out", "pixels", "taps", "weights", "at", "left", "sixteen", "low", "high", "sum",
            "second", "least", "most"},
           frame_bytes) {}

  PatchLoop write() {
    const int64_t checks = begin();
    int64_t group = 0, last_group = 0;
    const int64_t per_pixel = r_.apart([&] {
      r_.label("pixel");
      r_.op("l32i weights, a1, {}", int{first_weights_at});
      r_.op("l32i left, a1, {}", int{last_channel_at});
      group = r_.apart([&] { last_group = write_group(); });
      r_.comment("Back from the last group's end to the pixel's, and on to the next.");
      r_.op("l32i first, a1, {}", int{skip_at});
      r_.op("addi left, left, 1");
      r_.op("add out, out, left");
      r_.op("add at, at, left");
      r_.op("add at, at, first");
      r_.op("addi pixels, pixels, -1");
      r_.op("bnez pixels, @pixel");
    });
    r_.op("retw");
    for (const Range part : load_bytes_ > 0 ? parts_ : std::vector<Range>{}) {
      r_.apart([&] {
        r_.label(fmt::format("unaligned{}", part.first));
        write_unaligned_taps(part);
        r_.op("j @summed{}", part.first);
      });
    }
    const auto work = [=, per_call = r_.instructions() + checks, taps = taps_](Patches call) {
      const int64_t groups = ceil_div(call.channels, vector_bytes);
      return Work{.cycles = per_call + call.pixels * (per_pixel + groups * last_group + (groups - 1) * group),
                  .weight_bytes = call.pixels * (groups * taps + call.channels) * vector_bytes};
    };
    return {.name = "pie depthwise",
            .function = r_.name(),
            .source = r_.source("common/patches"),
            .work = work,
            .alignment_bytes = vector_bytes};
  }

 private:
  // Gives the instructions that it has looped over.
  int64_t begin() {
    r_.op("l32i taps, first, {}", int{runs_at});
    r_.op("l32i weights, first, {}", int{weights_at});
    r_.op("l32i left, first, {}", int{channels_at});
    r_.op("l32i sum, first, {}", int{step_at});
    rescaling_.load_limits(r_, "first");
    r_.op("s32i weights, a1, {}", int{first_weights_at});
    r_.op("sub second, sum, left");
    r_.op("s32i second, a1, {}", int{skip_at});
    r_.op("addi left, left, -1");
    r_.op("s32i left, a1, {}", int{last_channel_at});
    r_.op("movi sixteen, 16");
    r_.op("movi at, 0");
    if (load_bytes_ == 0) return 0;
    const int64_t checks = for_each_tap({0, taps_}, [&] { r_.op("or sum, sum, first"); });
    r_.op("extui sum, sum, 0, {}", load_bytes_ == 8 ? 3 : 4);
    r_.op("s32i sum, a1, {}", int{misalignment_at});
    return checks;
  }

  // With the tap's pointer in `first`, after `early`.
  int64_t for_each_tap(
      Range taps, const Routine::Writer& write, const Routine::Writer& early = [] {}) {
    r_.op("addi high, taps, {}", 4 * taps.first);
    r_.set_constant("second", taps.size());
    return taps.size() * r_.loop("second", [&] {
      r_.op("l32i first, high, 0");
      early();
      r_.op("addi high, high, 4");
      write();
    });
  }

  // Each step multiplies the tap before it, which gives loads their time. The first multiplies by zero.
  void multiply_and_load_weights() { r_.op("ee.vmulas.s8.qacc.ld.xp q1, weights, sixteen, q0, q1"); }

  int64_t write_aligned_taps(Range taps) {
    const auto load = [&] {
      r_.op("add first, first, at");
      r_.op("ee.vld.{}.ip q0, first, 0", load_bytes_ == 8 ? "l.64" : "128");
    };
    if (taps_ > most_unrolled_taps) return for_each_tap(taps, load, [&] { multiply_and_load_weights(); });
    for (int64_t tap = 0; tap < taps_; ++tap) {
      r_.op("l32i first, taps, {}", 4 * tap);
      multiply_and_load_weights();
      load();
    }
    return 0;
  }

  int64_t write_unaligned_taps(Range taps) {
    r_.op("movi low, 15");
    r_.op("min low, low, left");
    const auto load = [&] {
      r_.op("add first, first, at");
      r_.op("add sum, first, low");
      r_.load_unaligned("q0", "first", "sum", "q2");
    };
    return for_each_tap(taps, load, [&] { multiply_and_load_weights(); });
  }

  // Gives the instructions that it has looped over.
  int64_t sum_into_frame(Range taps) {
    if (load_bytes_ > 0) r_.op("l32i first, a1, {}", int{misalignment_at});
    r_.op("ee.zero.qacc");
    r_.op("ee.zero.q q0");
    if (load_bytes_ > 0) r_.op("bnez first, @unaligned{}", taps.first);
    const int64_t looped = load_bytes_ > 0 ? write_aligned_taps(taps) : write_unaligned_taps(taps);
    r_.label(fmt::format("summed{}", taps.first));
    r_.op("mov first, a1");
    r_.op("ee.vmulas.s8.qacc q0, q1");
    for (int64_t half = 0; 8 * half < lanes_; ++half) {
      r_.op("ee.st.qacc_{}.l.128.ip first, 16", "lh"[half]);
      r_.op("ee.st.qacc_{}.h.32.ip first, 16", "lh"[half]);
    }
    return looped;
  }

  // Into `sum`. `low` and `high` take turns to hold the words of a half.
  void extract(int lane, const Routine::Writer& meanwhile) {
    const int start = lane % 8 * lane_bits, end = start + lane_bits, word = (end - 1) / 32;
    const auto holder = [](int index) { return index % 2 == 0 ? "low" : "high"; };
    if (start == 0 || word != (start - 1) / 32)
      r_.op("l32i {}, a1, {}", holder(word), lane / 8 * half_bytes + 4 * word);
    meanwhile();
    if (start == 0) return r_.op("sext sum, low, {}", lane_bits - 1);
    if (end % 32 == 0) return r_.op("srai sum, {}, {}", holder(word), 32 - lane_bits);
    if (start / 32 == word) {
      r_.op("slli sum, {}, {}", holder(word), 32 - end % 32);
    } else {
      r_.op("ssai {}", end % 32);
      r_.op("src sum, {}, {}", holder(word), holder(word - 1));
    }
    r_.op("srai sum, sum, {}", 32 - lane_bits);
  }

  void finish(int lane) {
    const auto load_rescaling = [&] {
      r_.op("l32i first, weights, {}", lane * vector_bytes);
      r_.op("l32i second, weights, {}", lane * vector_bytes + 4);
    };
    rescaling_.load_general(r_, lane * vector_bytes);
    if (parts_.size() == 1) {
      extract(lane, load_rescaling);
    } else {
      extract(lane, [&] { r_.op("l32i first, a1, {}", early_sums_at + 4 * lane); });
      r_.op("add sum, sum, first");
      load_rescaling();
    }
    const std::vector<std::string> lines = rescaling_.instructions("first", "second", "second", "first");
    size_t index = 0;
    if (rescaling_.is_general) r_.op("{}", lines[index++]);
    r_.op("{}", lines[index++]);
    r_.op("l32i first, weights, {}", lane * vector_bytes + 12);
    r_.op("{}", lines[index++]);
    r_.op("l32i second, weights, {}", lane * vector_bytes + 8);
    r_.op("ssr first");
    for (; index < lines.size(); ++index) r_.op("{}", lines[index]);
    r_.op("s8i sum, out, {}", lane);
  }

  // Gives the instructions that every group takes. It counts only those that the last one skips.
  int64_t write_group() {
    int64_t looped = 0;
    const int64_t common = r_.apart([&] {
      r_.label("group");
      for (const Range part : parts_) {
        looped += sum_into_frame(part);
        for (int lane = 0; part.end < taps_ && lane < lanes_; ++lane) {
          extract(lane, [] {});
          r_.op("s32i sum, a1, {}", early_sums_at + 4 * lane);
        }
      }
      r_.op("addi at, at, 16");
      r_.op("addi left, left, -16");
      for (int lane = 0; lane < last_lanes_; ++lane) finish(lane);
      if (last_lanes_ < lanes_) r_.op("bltz left, @finished");
    });
    for (auto lane = static_cast<int>(last_lanes_); lane < lanes_; ++lane) finish(lane);
    return looped + common + r_.apart([&] {
      r_.label("finished");
      r_.op("addi out, out, 16");
      r_.op("addmi weights, weights, 256");
      r_.op("bgez left, @group");
    });
  }

  int64_t taps_;
  std::vector<Range> parts_;
  int64_t lanes_;  // of any group but the last
  int64_t last_lanes_;
  int64_t load_bytes_;
  const Rescaling& rescaling_;
  Routine r_;
};

Constant packed(const ConvLayer& layer, const Rescaling& rescaling, int64_t taps) {
  const int64_t channels = layer.output.channels;
  const auto groups = [&](int64_t first, int64_t count, int64_t lanes) {
    const auto make = [=, weights = layer.weights, all = rescaling.channels](int64_t group,
                                                                             std::span<uint8_t> out) {
      const int64_t channel = first + group * vector_bytes;
      for (int64_t tap = 0; tap < taps; ++tap)
        weights.read(tap * channels + channel, out.subspan(tap * vector_bytes, lanes));
      std::memcpy(&out[taps * vector_bytes], &all[channel], lanes * sizeof(ChannelRescale));
    };
    return piecewise_constant("pack(" + layer.weights.description() + ")", count,
                              (taps + lanes) * vector_bytes, make);
  };
  const int64_t rest = channels % vector_bytes;
  return joined_constant(
      {groups(0, channels / vector_bytes, vector_bytes), groups(channels - rest, rest > 0, rest)});
}

std::optional<PatchLoop> loop_for(const ConvLayer& layer) {
  if (layer.input.channels != layer.output.channels) return std::nullopt;
  const int64_t taps = layer.weights.size_bytes() / layer.output.channels;
  std::optional<Rescaling> rescaling = rescaling_of(layer, lane_bits);
  const bool has_two_parts = !rescaling && taps > safe_taps && taps <= 2 * safe_taps;
  if (has_two_parts) rescaling = rescaling_of(layer, lane_bits + 1);
  if (!rescaling) return std::nullopt;
  PatchLoop loop = DepthwiseWriter(taps, has_two_parts, layer.output.channels, *rescaling).write();
  loop.spare_padding_bytes = spare_padding_bytes;
  loop.weights = [weights = packed(layer, *rescaling, taps)](Range /*all*/) { return weights; };
  return loop;
}

Kernel with_alignment(Kernel kernel, const ConvLayer& layer, const KernelLookup& lookup) {
  return aligned(std::move(kernel), std::max(load_bytes(layer.output.channels), word_bytes), lookup);
}

}  // namespace

Kernels depthwise_kernels(const ConvLayer& layer, const KernelLookup& lookup) {
  const std::optional<PatchLoop> loop = loop_for(layer);
  return loop ? Kernels{with_alignment(patch_depthwise_kernel(layer, *loop), layer, lookup)} : Kernels{};
}

Kernels kernels_for(const HistoryFilterLayer& layer, const KernelLookup& lookup) {
  const ConvLayer& filter = layer.filter;
  const std::optional<PatchLoop> loop = loop_for(filter);
  if (!loop) return {};
  Parameter::List parts;
  int64_t taps = 0;
  for (const auto& [count, start_bytes, step_bytes] : layer.parts) {
    parts.emplace_back(Fields{{"count", count}, {"start_bytes", start_bytes}, {"step_bytes", step_bytes}});
    taps += count;
  }
  const int64_t channels = filter.output.channels;
  const Work work = Work{70 + 4 * taps} + loop->work({.runs = taps, .channels = channels});
  return {with_alignment({.name = "pie history filter",
                          .function = "snug_pie_history_filter",
                          .parameters = {{"loop", loop->function},
                                         {"channels", channels},
                                         {"limits", limits_parameter(filter.output_zero_point, filter.clamp)},
                                         {"parts", parts}},
                          .source = calling(runtime_source("pie/history_filter"), {loop->source}),
                          .weights = loop->weights({0, channels}),
                          .work = [work](CallShape) { return work; }},
                         filter, lookup)};
}

}  // namespace snugc::pie
