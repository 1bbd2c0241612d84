// One pixel of a depthwise convolution, four channels and two taps at a time. With no second pixel to share a
// weight, packing two taps for SMLAD beats loading bytes one by one.
#include <cstring>

#include "kernels/dsp/built_in.h"
#include "kernels/dsp/dsp.h"
#include "kernels/runtime.h"

namespace snugc::dsp {
namespace {

constexpr int group_channels = 4;
constexpr int pair_bytes = 2 * group_channels;
constexpr int64_t most_offset_bytes = 4095;
constexpr int next_group = 1;

struct Tap {
  int input = 0;
  int64_t offset_bytes = 0;
};

// If the channels do not fill their groups, the second group starts inside the first.
int first_advance(int channels) { return (channels - 1) % group_channels + 1; }

// For each pair of taps, a word for channels 0 and 1 and another for 2 and 3; then the rescaling constants.
Constant packed_groups(const ConvLayer& filter, int64_t taps, const Rescale& rescale) {
  const int channels = filter.output.channels;
  const int64_t weight_bytes = ceil_div(taps, 2) * pair_bytes;
  return piecewise_constant(
      fmt::format("pack({})", filter.weights.description()), ceil_div(channels, group_channels),
      weight_bytes + int64_t{group_channels} * rescale_bytes,
      [=, source = filter.weights, constants = rescale.channels](int64_t group, std::span<uint8_t> out) {
        const int64_t first = group == 0 ? 0 : first_advance(channels) + (group - 1) * group_channels;
        for (int64_t tap = 0; tap < taps; ++tap) {
          for (const int64_t half : {0, 1})
            source.read(tap * channels + first + 2 * half,
                        out.subspan(tap / 2 * pair_bytes + 4 * half + tap % 2 * 2, 2));
        }
        std::memcpy(&out[weight_bytes], &constants[first], size_t{group_channels} * rescale_bytes);
      });
}

void write_pair(Routine& r, int64_t pair) {
  r.op("pkhbt low, word, high, lsl #16");
  r.op("pkhtb high, high, word, asr #16");
  for (const int half : {0, 1}) {
    const char* values = half == 0 ? "low" : "high";
    r.op("ldr word, [weights, #{}]", pair * pair_bytes + int64_t{4} * half);
    for (const bool is_odd : {false, true}) {
      const char *x = is_odd ? values : "evens", *w = is_odd ? "word" : "even_weights",
                 *turn = is_odd ? ", ror #8" : "";
      r.op("sxtb16 {}, {}{}", x, values, turn);
      r.op("sxtb16 {}, word{}", w, turn);
      const int channel = 2 * half + int{is_odd};
      pair == 0 ? r.op("smuad sum{}, {}, {}", channel, x, w)
                : r.op("smlad sum{0}, {1}, {2}, sum{0}", channel, x, w);
    }
  }
}

void write_group(Routine& r, std::span<const Tap> taps, const RescaleForm& form) {
  const std::array<const char*, 2> pointers = {"older", "newer"};
  std::array<int64_t, 2> moved_bytes{};
  const auto load = [&](const char* to, const Tap& tap) {
    int64_t& moved = moved_bytes.at(tap.input);
    const char* pointer = pointers.at(tap.input);
    if (tap.offset_bytes < moved || tap.offset_bytes - moved > most_offset_bytes)
      r.add_constant(pointer, pointer, tap.offset_bytes - std::exchange(moved, tap.offset_bytes));
    r.op("ldr {}, [{}, #{}]", to, pointer, tap.offset_bytes - moved);
  };
  const int64_t pairs = ceil_div(std::ssize(taps), 2);
  for (int64_t pair = 0; pair < pairs; ++pair) {
    load("word", taps[2 * pair]);
    // A lone last tap's partner has weights of zero.
    if (2 * pair + 1 < std::ssize(taps)) load("high", taps[2 * pair + 1]);
    write_pair(r, pair);
  }
  for (const int input : {0, 1})
    r.add_constant(pointers.at(input), pointers.at(input), -moved_bytes.at(input));
  r.op("ldr output, [sp]");
  for (int channel = 0; channel < group_channels; ++channel) {
    const std::string sum = fmt::format("sum{}", channel);
    write_rescale(r, form, {&sum, 1}, 0, static_cast<int>(pairs) * pair_bytes + channel * rescale_bytes);
    r.op("strb {}, [output, #{}]", sum, channel);
  }
  r.add_constant("weights", "weights", pairs * pair_bytes + int64_t{group_channels} * rescale_bytes);
}

}  // namespace

Kernels kernels_for(const HistoryFilterLayer& layer, const KernelLookup& lookup) {
  const ConvLayer& filter = layer.filter;
  const int channels = filter.output.channels;
  if (channels < group_channels) return {};
  const std::optional<Rescale> rescale = plan_rescale(filter, channel_totals(filter));
  if (!rescale) return {};
  std::vector<Tap> taps;
  for (const int input : {0, 1}) {
    const auto& [count, start_bytes, step_bytes] = layer.parts.at(input);
    for (int64_t tap = 0; tap < count; ++tap) taps.push_back({input, start_bytes + tap * step_bytes});
  }

  Routine r(lookup.prices, fmt::format("snug_dsp_history_{}x{}", taps.size(), channels),
            "snug_dsp_history_routine", "Four channels at a time.");
  r.name_registers(0, {"older", "newer", "word", "weights", "sum0", "sum1", "sum2", "sum3", "low", "high",
                       "evens", "even_weights", "left"});
  r.name_register("advance", thumb::link_register);
  r.name_register("output", 2);
  name_rescale_registers(r, 8);
  const int64_t groups = ceil_div(channels, group_channels);
  r.enter(2, 11);
  r.set_constant("left", groups);
  r.op("mov advance, #{}", first_advance(channels));
  r.loop(next_group, groups, [&] {
    write_group(r, taps, rescale->form);
    for (const char* pointer : {"older", "newer", "output"}) r.op("add {0}, {0}, advance", pointer);
    r.op("str output, [sp]");
    if (first_advance(channels) != group_channels) r.op("mov advance, #{}", group_channels);
    r.op("subs left, left, #1");
    r.op("bne {}b", next_group);
  });
  r.leave();
  const SourceRef routine = finished(r, "dsp/history_filter");
  return {{.name = "dsp history filter",
           .function = "snug_dsp_history_filter",
           .parameters = {{"routine", routine->name}},
           .source = calling(runtime_source("dsp/history_filter"), {routine}),
           .weights = packed_groups(filter, std::ssize(taps), *rescale),
           .work = [work = Work{30} + r.work()](CallShape) { return work; }}};
}

}  // namespace snugc::dsp
