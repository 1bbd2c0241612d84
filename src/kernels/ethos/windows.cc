// Convolutions, pools and resizes. Each is some *parts*: windows that slide over the input, and fill evenly
// spaced outputs. Most have one. A transposed convolution of stride 2 has four, one for each phase, and so
// multiplies no inserted zeros.
#include <bit>
#include <numeric>

#include "kernels/ethos/parts.h"

namespace snugc::ethos {
namespace {

using Kind = Operation::Kind;

constexpr int most_stride = 3;
constexpr int most_pad = 127;
constexpr int most_filter_height = 64;
constexpr int64_t most_filter_taps = 4096;
constexpr int64_t most_parts = 64;
constexpr int64_t most_padded_weights = 1 << 20;

// Along one axis, output `first_output + i * output_step` has its window at `first_input + i * axis.stride`.
struct Strand {
  Axis axis;
  int64_t count = 1;
  int64_t first_input = 0;
  int64_t first_output = 0;
  int64_t output_step = 1;

  // With the padding that those of its outputs need.
  Axis clipped(Range some, int64_t input_extent) const {
    Axis result = axis;
    result.pad_before = static_cast<int>(std::max<int64_t>(-start_of(some.first), 0));
    result.pad_after =
        static_cast<int>(std::max<int64_t>(start_of(some.end - 1) + axis.span() - input_extent, 0));
    return result;
  }
  int64_t start_of(int64_t index) const { return first_input + index * axis.stride; }
};

struct Part {
  Operation op;  // without its shape, its padding and its places
  Strand y;
  Strand x;
};

Strand strand_of(const WindowAxis& window, int outputs) {
  return {{window.size, outputs > 1 ? window.stride : 1, window.size > 1 ? window.dilation : 1},
          outputs,
          -window.pad};
}

std::string fault_of(const Strand& strand, int64_t input_extent) {
  const Axis all = strand.clipped({0, strand.count}, input_extent);
  if (all.stride > most_stride) return fmt::format("its stride is above {}", most_stride);
  if (std::max(all.pad_before, all.pad_after) >= all.span()) return "some outputs see nothing but padding";
  if (std::max(all.pad_before, all.pad_after) > most_pad)
    return fmt::format("it pads by more than {}", most_pad);
  return "";
}

Operation placed(const Part& part, const Sliding& sliding, int64_t image, Range some) {
  Operation op = part.op;
  op.shape = {some.size(), part.x.count, sliding.output.channels};
  op.input_depth = sliding.input.channels;
  op.y = part.y.clipped(some, sliding.input.height);
  op.x = part.x.clipped({0, part.x.count}, sliding.input.width);
  const auto place = [&](Map& map, const ImageSize& size, int64_t row, int64_t column, int64_t row_step,
                         int64_t column_step) {
    const int64_t pixel_bytes = int64_t{size.channels} * map.element_bytes;
    map.offset_bytes = ((image * size.height + row) * size.width + column) * pixel_bytes;
    map.row_step_bytes = row_step * size.width * pixel_bytes;
    map.pixel_step_bytes = column_step * pixel_bytes;
  };
  op.output.place = Map::Place::output;
  place(op.input, sliding.input, part.y.start_of(some.first) + op.y.pad_before,
        part.x.first_input + op.x.pad_before, 1, 1);
  place(op.output, sliding.output, part.y.first_output + some.first * part.y.output_step, part.x.first_output,
        part.y.output_step, part.x.output_step);
  // With padding, the NPU divides an average by its real taps itself.
  if (op.kind == Kind::average_pool &&
      op.y.pad_before + op.y.pad_after + op.x.pad_before + op.x.pad_after > 0)
    op.scale.reset();
  return op;
}

Answer answer_of(std::string name, const Sliding& sliding, std::vector<Part> parts,
                 std::vector<Filter> filters) {
  for (const Part& part : parts) {
    for (const std::string& fault :
         {fault_of(part.y, sliding.input.height), fault_of(part.x, sliding.input.width)}) {
      if (!fault.empty()) return refusal(fault);
    }
  }
  Job job{.filters = std::move(filters)};
  if (parts.size() == 1 && parts[0].x.first_input <= 0) {
    job.input_views = {{View::Kind::image, sliding.input.width, sliding.input.channels}};
    job.output_view = {View::Kind::image, sliding.output.width, sliding.output.channels};
  }
  job.operations = [sliding, parts = std::move(parts)](Range rows) {
    std::vector<Operation> operations;
    const int64_t height = sliding.output.height;
    for (int64_t image = rows.first / height; image * height < rows.end; ++image) {
      for (const Part& part : parts) {
        const int64_t origin = image * height + part.y.first_output, step = part.y.output_step;
        const Range some = intersection(
            {ceil_div(rows.first - origin, step), ceil_div(rows.end - origin, step)}, {0, part.y.count});
        if (!some.empty()) operations.push_back(placed(part, sliding, image, some));
      }
    }
    return operations;
  };
  return {std::move(name), std::move(job)};
}

Operation operation_on(Kind kind, int element_bytes) {
  Operation op{.kind = kind, .has_wide_sums = element_bytes == 2 && kind != Kind::max_pool};
  op.input.element_bytes = op.output.element_bytes = element_bytes;
  return op;
}

// ---- Convolutions ----

// Groups become one filter, with zeros between them.
Filter filter_of(const ConvLayer& layer) {
  const int64_t outputs = layer.output.channels, group_inputs = layer.input.channels / layer.groups;
  const int64_t taps = int64_t{layer.window.y.size} * layer.window.x.size;
  const bool is_depthwise = layer.groups == outputs && group_inputs == 1;
  Filter filter{
      outputs,      {layer.window.y.size}, {layer.window.x.size}, is_depthwise ? 1 : layer.input.channels,
      is_depthwise, layer.value_bytes()};
  filter.weights.resize(outputs * taps * filter.inputs);
  filter.biases = layer.bias;
  const std::vector<int8_t> stored = layer.weights.elements<int8_t>(0, outputs * taps * group_inputs);
  for (int64_t output = 0; output < outputs; ++output) {
    const int32_t zero_point = layer.weight_quantization.zero(output);
    const int64_t first_input = is_depthwise ? 0 : output / (outputs / layer.groups) * group_inputs;
    for (int64_t tap = 0; tap < taps; ++tap) {
      const int64_t from = layer.kind == ConvLayer::Kind::depthwise ? tap * outputs + output
                                                                    : (output * taps + tap) * group_inputs;
      for (int64_t input = 0; input < group_inputs; ++input) {
        filter.weights[(output * taps + tap) * filter.inputs + first_input + input] =
            static_cast<int16_t>(stored[from + input] - zero_point);
      }
    }
    const WideMultiplier wide = to_wide(layer.multipliers[output]);
    filter.scales.push_back(layer.arithmetic == Arithmetic::int16_wide
                                ? Scale{static_cast<uint32_t>(wide.fraction), wide.shift}
                                : scale_of(layer.multipliers[output]));
  }
  return filter;
}

// For some input. The NPU's sums would then differ from the reference's, which wrap.
bool may_overflow(const ConvLayer& layer, const Filter& filter) {
  constexpr int64_t most_wide_sum = (int64_t{1} << 39) - 1;
  const int64_t half = int64_t{1} << (8 * filter.input_bytes - 1);
  const int64_t lowest = -half - layer.input_zero_point, highest = half - 1 - layer.input_zero_point;
  const int64_t terms = std::ssize(filter.weights) / filter.outputs;
  for (int64_t output = 0; output < filter.outputs; ++output) {
    int64_t positive = 0, negative = 0;
    for (const int16_t weight : std::span(filter.weights).subspan(output * terms, terms))
      (weight > 0 ? positive : negative) += weight;
    const int64_t least = positive * lowest + negative * highest,
                  most = positive * highest + negative * lowest;
    const int64_t bias = std::clamp(filter.biases[output], -most_wide_sum - 1, most_wide_sum + 1);
    const int64_t magnitude = std::max(-std::min(least, least + bias), std::max(most, most + bias));
    const Scale scale = filter.scales[output];
    if (layer.arithmetic == Arithmetic::int16_wide
            ? magnitude > most_wide_sum || magnitude * scale.factor >> scale.shift >= INT32_MAX
            : may_wrap(magnitude, layer.multipliers[output]))
      return true;
  }
  return false;
}

// Each new tap is the old one that `rows` and `columns` name, or zero where they have -1.
Filter with_taps(Filter filter, const std::vector<int>& rows, const std::vector<int>& columns) {
  std::vector<int16_t> weights;
  for (int64_t output = 0; output < filter.outputs; ++output) {
    for (const int y : rows) {
      for (const int x : columns) {
        const int64_t first = ((output * filter.y.size + y) * filter.x.size + x) * filter.inputs;
        for (int64_t input = 0; input < filter.inputs; ++input)
          weights.push_back(y < 0 || x < 0 ? int16_t{0} : filter.weights[first + input]);
      }
    }
  }
  filter.weights = std::move(weights);
  return filter;
}

struct Phase {
  Strand strand;
  std::vector<int> taps;
};

// The NPU dilates by 2 at most. Zeros make up the rest.
std::vector<Phase> dilated(const WindowAxis& window, int outputs) {
  Phase phase{strand_of(window, outputs)};
  Axis& axis = phase.strand.axis;
  const int spacing = axis.dilation % 2 == 0 ? axis.dilation / 2 : axis.dilation;
  axis.dilation /= spacing;
  axis.size = (axis.size - 1) * spacing + 1;
  for (int tap = 0; tap < axis.size; ++tap) phase.taps.push_back(tap % spacing == 0 ? tap / spacing : -1);
  return {phase};
}

std::vector<Phase> transposed(const WindowAxis& window, int outputs) {
  std::vector<Phase> phases;
  for (int first = 0; first < std::min(window.stride, outputs); ++first) {
    const int64_t last_input = floor_div(first + window.pad, window.stride);
    Phase& phase = phases.emplace_back();
    for (auto tap = static_cast<int>(first + window.pad - last_input * window.stride); tap < window.size;
         tap += window.stride)
      phase.taps.insert(phase.taps.begin(), tap);
    const int size = static_cast<int>(phase.taps.size());
    phase.strand = {
        {size}, ceil_div(outputs - first, window.stride), last_input - size + 1, first, window.stride};
  }
  return phases;
}

std::string fault_of(const ConvLayer& layer) {
  const Window& window = layer.window;
  if (layer.has_float_sums()) return "its values are floats";
  if (layer.arithmetic == Arithmetic::int16_int16) return "its weights have 16 bits";
  if (layer.value_bytes() == 2 && (layer.input_zero_point != 0 || layer.output_zero_point != 0))
    return "its int16 values have a zero point";
  const int64_t taps = int64_t{window.y.span()} * window.x.span();
  if (window.y.span() > most_filter_height || taps > most_filter_taps)
    return fmt::format("its window is taller than {}, or has more than {} taps", most_filter_height,
                       with_commas(most_filter_taps));
  const bool is_depthwise = layer.groups == layer.output.channels && layer.groups == layer.input.channels;
  if (layer.groups > 1 && !is_depthwise &&
      taps * layer.input.channels * layer.output.channels > most_padded_weights)
    return "it has groups, and is too large to run as one";
  if (layer.kind != ConvLayer::Kind::transposed) return "";
  for (const WindowAxis& axis : {window.y, window.x}) {
    if (axis.span() > axis.size || axis.size < axis.stride) return "its window leaves gaps";
  }
  return int64_t{window.y.stride} * window.x.stride > most_parts ? "its stride is too long" : "";
}

// ---- Resizes ----

struct Blend {
  Strand strand;
  int64_t share = 0;  // of the second tap
};

// Outputs that lie a period apart mostly have one share, and inputs that are evenly spaced.
std::vector<Blend> blends_of(const std::vector<ResizeTap>& taps) {
  constexpr int64_t longest_period = 8;
  std::vector<Blend> fewest;
  for (int64_t period = 1; period <= longest_period; ++period) {
    std::vector<Blend> blends;
    for (int64_t phase = 0; phase < period; ++phase) {
      for (int64_t output = phase; output < std::ssize(taps); output += period) {
        const auto share = static_cast<int64_t>(taps[output].share * resize_shares);
        if (output > phase && blends.back().share == share) {
          Strand& strand = blends.back().strand;
          const int step = taps[output].low - taps[output - period].low;
          if (strand.count == 1 && step >= 1 && step <= most_stride) strand.axis.stride = step;
          if (step == strand.axis.stride) {
            ++strand.count;
            continue;
          }
        }
        blends.push_back({{{share > 0 ? 2 : 1}, 1, taps[output].low, output, period}, share});
      }
    }
    if (fewest.empty() || blends.size() < fewest.size()) fewest = std::move(blends);
  }
  return fewest;
}

// Even weights make the first of the two roundings exact, and the second takes ties away from zero.
std::optional<Filter> filter_of(const Blend& y, const Blend& x, int64_t channels, int element_bytes) {
  const auto shares = [](const Blend& blend) {
    const int64_t unit = std::gcd(blend.share, resize_shares);
    return blend.share == 0 ? std::vector<int64_t>{1}
                            : std::vector{(resize_shares - blend.share) / unit, blend.share / unit};
  };
  std::vector<int16_t> taps;
  uint64_t total = 0;
  for (const int64_t row_share : shares(y)) {
    for (const int64_t column_share : shares(x)) {
      const int64_t weight = 2 * row_share * column_share;
      if (weight > UINT8_MAX) return std::nullopt;
      taps.push_back(static_cast<int16_t>(weight));
      total += weight;
    }
  }
  Filter filter{channels, y.strand.axis, x.strand.axis, 1, true, element_bytes};
  for (int64_t channel = 0; channel < channels; ++channel)
    filter.weights.insert(filter.weights.end(), taps.begin(), taps.end());
  filter.biases.resize(channels);
  filter.scales.resize(channels, {1U << 30, 30 + std::countr_zero(total)});
  return filter;
}

}  // namespace

Answer answer_for(const ConvLayer& layer) {
  if (std::string fault = fault_of(layer); !fault.empty()) return refusal(std::move(fault));
  const Filter whole = filter_of(layer);
  if (may_overflow(layer, whole))
    return refusal("its sums may overflow, which the NPU would not do as the reference does");
  Operation op = operation_on(whole.is_depthwise ? Kind::depthwise : Kind::conv, whole.input_bytes);
  op.input.zero_point = layer.input_zero_point;
  op.output.zero_point = layer.output_zero_point;
  op.rounds_twice = layer.arithmetic != Arithmetic::int16_wide;
  op.least = layer.clamp.min;
  op.most = layer.clamp.max;

  const bool is_transposed = layer.kind == ConvLayer::Kind::transposed;
  const auto phases = is_transposed ? transposed : dilated;
  std::vector<Part> parts;
  std::vector<Filter> filters;
  for (const Phase& y : phases(layer.window.y, layer.output.height)) {
    for (const Phase& x : phases(layer.window.x, layer.output.width)) {
      op.filter = static_cast<int>(filters.size());
      parts.push_back({op, y.strand, x.strand});
      Filter& filter = filters.emplace_back(with_taps(whole, y.taps, x.taps));
      filter.y = y.strand.axis;
      filter.x = x.strand.axis;
    }
  }
  return answer_of(is_transposed        ? "transposed conv"
                   : whole.is_depthwise ? "depthwise"
                                        : "conv",
                   layer, std::move(parts), std::move(filters));
}

Answer answer_for(const PoolLayer& layer) {
  constexpr int most_height = 256, most_padded_size = 8;
  constexpr int64_t most_taps = 1 << 14;
  if (layer.type != DType::int8 && layer.type != DType::int16) return refusal();
  Part part{
      operation_on(layer.takes_maximum() ? Kind::max_pool : Kind::average_pool, element_bytes(layer.type)),
      strand_of(layer.window.y, layer.output.height), strand_of(layer.window.x, layer.output.width)};
  // A lone window need not reach past the image.
  for (const auto& [strand, extent] :
       {std::pair(&part.y, layer.input.height), {&part.x, layer.input.width}}) {
    if (strand->axis.dilation > 1) return refusal("its window is dilated");
    if (strand->count > 1) continue;
    const Range seen =
        intersection({strand->first_input, strand->first_input + strand->axis.size}, {0, extent});
    strand->first_input = seen.first;
    strand->axis.size = static_cast<int>(seen.size());
  }
  const Axis y = part.y.clipped({0, part.y.count}, layer.input.height),
             x = part.x.clipped({0, part.x.count}, layer.input.width);
  const int64_t taps = int64_t{y.size} * x.size;
  if (y.size > most_height || taps > most_taps)
    return refusal(fmt::format("its window is taller than {}, or has more than {} taps", most_height,
                               with_commas(most_taps)));
  part.op.least = layer.clamp.min;
  part.op.most = layer.clamp.max;
  if (!layer.takes_maximum()) {
    if (y.pad_before + y.pad_after + x.pad_before + x.pad_after > 0 &&
        std::max(y.size, x.size) > most_padded_size)
      return refusal(fmt::format("it pads, and its window is larger than {0}x{0}", most_padded_size));
    // A shade more than the reciprocal takes ties away from zero.
    const int bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(taps - 1)));
    part.op.scale = Scale{static_cast<uint32_t>((((int64_t{1} << 31) + 1) << bits) / taps), 31 + bits};
    part.op.rounds_twice = false;
  }
  return answer_of(layer.takes_maximum() ? "max pool" : "average pool", layer, {part}, {});
}

Answer answer_for(const ResizeLayer& layer) {
  if (layer.type != DType::int8 && layer.type != DType::int16) return refusal();
  const int bytes = element_bytes(layer.type);
  const std::vector<Blend> rows = blends_of(layer.rows), columns = blends_of(layer.columns);
  Answer irregular = refusal("its ratio is not a simple one");
  if (std::ssize(rows) * std::ssize(columns) > most_parts) return irregular;
  std::vector<Part> parts;
  std::vector<Filter> filters;
  for (const Blend& y : rows) {
    for (const Blend& x : columns) {
      const bool blends = y.share + x.share > 0;
      parts.push_back(
          {operation_on(blends ? Kind::depthwise : Kind::average_pool, bytes), y.strand, x.strand});
      if (!blends) continue;
      std::optional<Filter> filter = filter_of(y, x, layer.input.channels, bytes);
      if (!filter) return irregular;
      parts.back().op.filter = static_cast<int>(filters.size());
      filters.push_back(std::move(*filter));
    }
  }
  return answer_of("resize", layer, std::move(parts), std::move(filters));
}

}  // namespace snugc::ethos
