#include <algorithm>
#include <cstring>

#include "kernels/dsp/borders.h"
#include "kernels/dsp/dsp.h"
#include "kernels/dsp/strips.h"
#include "kernels/parameters.h"
#include "kernels/runtime.h"

namespace snugc::dsp {
namespace {

constexpr int most_window_rows = 48;  // SNUG_DSP_MOST_WINDOW_ROWS
constexpr int most_signal_rows = 64;  // SNUG_DSP_MOST_SIGNAL_ROWS
constexpr int most_row_taps = 64;     // each has its own instructions
constexpr int most_multiplier = 255;  // the reach of a store's increment
constexpr int most_unrolled_taps = 9;

// The first output of every input channel, then the second of each, and so on.
Constant packed_channels(const ConvLayer& layer, const StripSpec& spec, const Rescale& rescale) {
  const std::vector<int> order = strip_weight_order(spec);
  const int tap_bytes = spec.has_wide_taps ? 2 : 1;
  const std::vector<uint32_t> head =
      spec.zero_point ? rescale.scale() : std::vector{static_cast<uint32_t>(layer.input_zero_point)};
  const int64_t channel_bytes = tap_bytes * std::ssize(order) + rescale.form.channel_bytes();
  return piecewise_constant(
      fmt::format("pack({})", layer.weights.description()), spec.multiplier,
      round_up(word_bytes * std::ssize(head) + spec.input_channels * channel_bytes, word_bytes),
      [=, source = layer.weights, zeros = layer.weight_quantization](int64_t copy, std::span<uint8_t> out) {
        const std::vector<int8_t> weights = source.elements<int8_t>();
        const int64_t channels = std::ssize(rescale.channels);
        const auto put = [&](const auto& value, int bytes) {
          std::memcpy(out.data(), &value, bytes);
          out = out.subspan(bytes);
        };
        for (const uint32_t word : head) put(word, word_bytes);
        for (int64_t channel = copy; channel < channels; channel += spec.multiplier) {
          for (const int tap : order)
            put(tap < 0 ? 0 : weights[tap * channels + channel] - zeros.zero(channel), tap_bytes);
          for (const uint32_t word : rescale.stored_words(channel)) put(word, word_bytes);
        }
      });
}

// A snug_dsp_strips.
struct StripRun {
  StripSpec spec;
  int64_t count = 0;
  int64_t offset_bytes = 0;
};

// Cuts a row into as few strips as the registers allow, of nearly equal width.
std::vector<StripRun> cut_row(timing::Core core, const ConvLayer& layer, StripSpec spec) {
  const WindowAxis& x = layer.window.x;
  const int64_t strips = ceil_div(layer.output.width, most_strip_outputs(core, StripKind::looped, x.size));
  const auto width = static_cast<int>(ceil_div(layer.output.width, strips));
  std::vector<StripRun> runs;
  for (int first = 0; first < layer.output.width; first += width) {
    const int64_t origin = int64_t{first} * x.stride - x.pad;
    spec.outputs = std::min(width, layer.output.width - first);
    spec.inside = intersection({0, spec.positions()}, {-origin, layer.input.width - origin});
    if (spec.inside.empty()) spec.inside = {};
    if (runs.empty() || runs.back().spec.outputs != spec.outputs || runs.back().spec.inside != spec.inside)
      runs.push_back({spec, 0, std::max<int64_t>(origin, 0) * spec.input_channels});
    ++runs.back().count;
  }
  return runs;
}

Kernel image_kernel(const Prices& prices, const ConvLayer& layer, StripSpec spec, const Rescale& rescale,
                    bool is_brief) {
  const auto& [y, x] = layer.window;
  spec.rows = y.size;
  spec.taps = x.size;
  spec.stride = x.stride;
  spec.dilation = x.dilation;
  const Borders borders = row_borders(layer);
  const int64_t inner_rows = borders.inner.size();
  const int64_t outer_rows = borders.outer_outputs();
  const bool unrolls = !is_brief && inner_rows > 0 && y.size * x.size <= most_unrolled_taps;

  std::vector<SourceRef> strips;
  std::string entries;
  Work image = {int64_t{layer.output.height} * (70 + 35 * y.size)};
  for (StripRun& run : cut_row(prices.core, layer, spec)) {
    const StripRoutine outer = outer_rows > 0 || !unrolls ? strip_routine(prices, run.spec) : StripRoutine{};
    run.spec.kind = StripKind::unrolled;
    const StripRoutine inner = unrolls ? strip_routine(prices, run.spec) : outer;
    strips.insert(strips.end(), {inner.source, outer.source});
    append(entries, "    {{{}, {}, {}, {}, {}}},\n", address_of(inner.source), address_of(outer.source),
           run.count, run.spec.outputs, run.offset_bytes);
    image += layer.output.height * Work{20 + run.count * (12 + 12 * int64_t{spec.multiplier})} +
             run.count * spec.multiplier *
                 (inner_rows * inner.work + outer_rows * outer.work -
                  borders.padding_taps * outer.padding_row_saving);
  }

  // Layers whose rows are cut alike share the table, so its name holds all that shapes it.
  const std::string table = fmt::format(
      "snug_dsp_strips_{}x{}_s{}_d{}_p{}_w{}to{}_c{}x{}{}{}{}", y.size, x.size, x.stride, x.dilation,
      name_part(x.pad), layer.input.width, layer.output.width, spec.input_channels, spec.multiplier,
      unrolls ? "_inner" : "", outer_rows > 0 || !unrolls ? "_outer" : "", numbers_suffix(spec));
  std::erase(strips, nullptr);
  const Constant weights = packed_channels(layer, spec, rescale);
  return {.name = fmt::format("dsp depthwise {}x{}", y.size, x.size),
          .function = "snug_dsp_depthwise",
          .parameters = {{"window", window_parameter(layer)},
                         {"strips", table},
                         {"input_channels", spec.input_channels},
                         {"multiplier", spec.multiplier},
                         {"weight_bytes", weights.size_bytes() / spec.multiplier}},
          .source = std::make_shared<Source>(Source{
              .name = table,
              .declarations = fmt::format("extern const snug_dsp_strips {}[];\n", table),
              .definitions = fmt::format(
                  "const snug_dsp_strips {}[] = {{\n{}    {{NULL, NULL, 0, 0, 0}},\n}};\n", table, entries),
              .needs = {runtime_source("dsp/depthwise")},
              .callees = std::move(strips)}),
          .weights = weights,
          .work = [image, height = layer.output.height](CallShape shape) {
            return Work{20} + shape.rows * image / height;
          }};
}

Kernel signal_kernel(const Prices& prices, const ConvLayer& layer, StripSpec spec, const Rescale& rescale,
                     bool is_brief) {
  const WindowAxis& y = layer.window.y;
  spec.kind = StripKind::signal;
  spec.taps = y.size;
  spec.stride = y.dilation == 1 ? std::min(y.stride, y.size) : y.size;  // in the table of rows
  const int longest = std::min({most_strip_outputs(prices.core, spec.kind, y.size), layer.output.height,
                                (most_signal_rows - y.size) / spec.stride + 1});

  std::vector<SourceRef> strips;
  const auto per_position = static_cast<int64_t>(14 + 16 * row_borders(layer).image_taps / y.size);
  Parameter::List entries;
  std::vector<std::pair<int, Work>> costs;  // of each strip, with its rows
  for (const int rows : {longest, 4, 2, 1}) {
    if ((!costs.empty() && rows >= costs.back().first) || (is_brief && (rows > 4 || rows == 2))) continue;
    spec.outputs = rows;
    spec.inside = {0, spec.positions()};
    const StripRoutine strip = strip_routine(prices, spec);
    strips.push_back(strip.source);
    entries.emplace_back(Fields{{"make", strip.source->name}, {"rows", rows}});
    costs.emplace_back(rows, Work{60 + 20 * int64_t{rows} + per_position * spec.positions()} +
                                 spec.multiplier * (Work{10} + strip.work));
  }
  const Constant weights = packed_channels(layer, spec, rescale);
  return {.name = fmt::format("dsp signal depthwise {}", y.size),
          .function = "snug_dsp_signal_depthwise",
          .parameters = {{"axis", axis_parameter(y, layer.input.height, layer.output.height)},
                         {"strips", entries},
                         {"fresh_taps", spec.stride},
                         {"output_channels", layer.output.channels},
                         {"multiplier", spec.multiplier},
                         {"weight_bytes", weights.size_bytes() / spec.multiplier}},
          .source = calling(runtime_source("dsp/signal_depthwise"), std::move(strips)),
          .weights = joined_constant({weights, padding_constant(layer, spec.input_channels)}),
          .work = [costs](CallShape shape) {
            Work total = {25};
            for (const auto& [rows, work] : costs) {
              total += shape.rows / rows * work;
              shape.rows %= rows;
            }
            return total;
          }};
}

}  // namespace

std::vector<WeightTotals> channel_totals(const ConvLayer& layer) {
  const int channels = layer.output.channels;
  std::vector<WeightTotals> totals(channels);
  for (int64_t first = 0; first < layer.weights.size_bytes(); first += channels) {
    const std::vector<int8_t> weights = layer.weights.elements<int8_t>(first, channels);
    for (int channel = 0; channel < channels; ++channel)
      totals[channel].add(weights[channel] - layer.weight_quantization.zero(channel));
  }
  return totals;
}

Kernels depthwise_kernels(const ConvLayer& layer, const KernelLookup& lookup) {
  const auto& [y, x] = layer.window;
  const int multiplier = layer.output.channels / layer.input.channels;
  const bool is_signal = layer.input.width == 1 && layer.output.width == 1 && x.size == 1 && x.pad == 0;
  if (multiplier > most_multiplier || x.size > most_row_taps ||
      y.size > (is_signal ? most_signal_rows : most_window_rows))
    return {};
  std::optional<Rescale> rescale = plan_rescale(layer, channel_totals(layer));
  if (!rescale) return {};
  if (!layer.is_updatable) rescale = with_least_storage(*rescale);
  const bool is_brief = lookup.thrift.routines != Thrift::Routines::tuned;
  const StripSpec spec = {
      .input_channels = layer.input.channels,
      .multiplier = multiplier,
      .zero_point = layer.is_updatable ? std::nullopt : std::optional(layer.input_zero_point),
      .has_wide_taps = layer.arithmetic == Arithmetic::int8_offset,
      .form = rescale->form,
      .is_unpadded = is_brief && layer.arithmetic == Arithmetic::int8};
  return {is_signal ? signal_kernel(lookup.prices, layer, spec, *rescale, is_brief)
                    : image_kernel(lookup.prices, layer, spec, *rescale, is_brief)};
}

}  // namespace snugc::dsp
