// A depthwise layer slides along each line of its window, one channel at a time, so that up to six outputs
// share each weight and each input. The zero point is taken from every input, and so padding is simply left
// out. A signal has no neighbours in a row, and takes four channels at a time instead.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/integers.h"
#include "base/memo.h"
#include "kernels/filters.h"
#include "kernels/parameters.h"
#include "kernels/runtime.h"
#include "kernels/thumb1/rescale.h"

namespace snugc::thumb1 {
namespace {

constexpr int most_lines = 24;    // SNUG_THUMB1_MOST_LINES
constexpr int most_sums = 48;     // SNUG_THUMB1_DEPTHWISE_SUMS
constexpr int most_columns = 16;  // so that a jump reaches across the code of a line
constexpr int most_gap = 255;     // between two columns that are read in turn
constexpr int word_taps = 3;      // as many as there are registers for
constexpr std::array<int, word_taps> tap_bytes = {0, 3, 1};  // the ends of a word come out in one step
constexpr int zero_point_byte = 2;
constexpr int signal_channels = 4;

// The frame of a routine.
constexpr int sums_at = 0, sums_end_at = 4, rows_at = 8, offset_at = 12, skip_at = 16, cursor_at = 20;

// For each output and each tap of a line: its column, counted from the first that is read, or none.
using Columns = std::vector<std::vector<std::optional<int>>>;

struct SlideSpec {
  Machine machine;
  Columns columns;  // empty for a signal
  int32_t zero_point = 0;
  bool has_offsets = false;  // weights have zero points
  bool has_copies = false;   // all the channels of a call read one channel of the input

  auto operator<=>(const SlideSpec&) const = default;
};

// A snug_thumb1_slide. A turn is one channel, or four of a signal.
struct Slide {
  SourceRef source;
  Work per_call;
  Work per_turn;
  Work per_line;
};

void write_byte(Routine& routine, std::string_view to, int byte) {
  if (byte == 0) {
    routine.op("sxtb {}, tap_2", to);
    return;
  }
  if (byte < 3) routine.op("lsls {}, tap_2, #{}", to, 24 - 8 * byte);
  routine.op("asrs {}, {}, #24", to, byte < 3 ? to : "tap_2");
}

void write_input(Routine& routine, const SlideSpec& spec) {
  routine.op("ldrsb input, [row, step]");
  add_small(routine, "input", -spec.zero_point);
}

void write_move(Routine& routine, int columns) {
  const char* const move = columns < 0 ? "subs" : "adds";
  if (std::abs(columns) <= 2) {
    for (int done = 0; done < std::abs(columns); ++done) routine.op("{} row, row, step", move);
    return;
  }
  routine.op("movs spare, #{}", std::abs(columns));
  routine.op("muls spare, step, spare");
  routine.op("{} row, row, spare", move);
}

void write_line(Routine& routine, const SlideSpec& spec) {
  const auto taps = static_cast<int>(spec.columns.front().size());
  int place = 0;
  for (int first = 0; first < taps; first += word_taps) {
    routine.op("ldm weights!, {{tap_2}}");
    if (spec.has_offsets) write_byte(routine, "spare", zero_point_byte);
    std::map<int, std::vector<std::pair<int, int>>> uses;  // by column: an output and a tap
    for (int tap = 0; tap < std::min(word_taps, taps - first); ++tap) {
      write_byte(routine, fmt::format("tap_{}", tap), tap_bytes.at(tap));
      if (spec.has_offsets) routine.op("subs tap_{0}, tap_{0}, spare", tap);
      for (int output = 0; output < std::ssize(spec.columns); ++output) {
        if (const std::optional<int> column = spec.columns[output][first + tap])
          uses[*column].emplace_back(output, tap);
      }
    }
    for (const auto& [column, pairs] : uses) {
      write_move(routine, column - std::exchange(place, column));
      write_input(routine, spec);
      for (const auto& pair : pairs) {
        const char* const product = &pair == &pairs.back() ? "input" : "spare";
        if (&pair != &pairs.back() && spec.machine.has_thumb2) {
          routine.op("mul spare, input, tap_{}", pair.second);
        } else {
          if (&pair != &pairs.back()) routine.op("movs spare, input");
          routine.op("muls {0}, tap_{1}, {0}", product, pair.second);
        }
        routine.op("add {}, {}", sum_name(pair.first), product);
      }
    }
  }
}

void write_signal_line(Routine& routine, const SlideSpec& spec) {
  routine.op("ldm weights!, {{tap_2}}");
  for (int channel = 0; channel < signal_channels; ++channel) {
    if (channel > 0) routine.op("adds row, #1");
    write_byte(routine, "tap_0", channel);
    write_input(routine, spec);
    routine.op("muls input, tap_0, input");
    routine.op("add {}, input", sum_name(channel));
  }
}

Slide write_slide(const SlideSpec& spec) {
  const bool is_signal = spec.columns.empty();
  const int sums = is_signal ? signal_channels : static_cast<int>(spec.columns.size());
  Routine routine(spec.machine.prices, fmt::format("snug_thumb1_slide_{}", sums), "snug_thumb1_slide",
                  is_signal ? "Depthwise sums of one pixel, four channels at a time."
                            : "Depthwise sums of neighbouring pixels, one channel at a time.");
  routine.name_registers(0, {"row", "weights", "step", "tap_0", "tap_1", "tap_2", "input", "spare"});
  name_sums(routine, sums);
  routine.enter_narrow(std::min(sums, 4));
  routine.comment("The frame: sums, their end, rows, offset, skip, and the next row.");
  routine.op("ldm r0!, {{r1-r7}}");
  routine.reserve(4);
  routine.push("r3-r7", 5);
  Slide slide;
  slide.per_turn = routine.loop(1, 0, [&] {
    routine.op("movs spare, #0");
    for (int sum = 0; sum < sums; ++sum) routine.op("mov {}, spare", sum_name(sum));
    routine.op("ldr spare, [sp, #{}]", rows_at);
    routine.op("b 3f");
    slide.per_line = routine.loop(2, 0, [&] {
      routine.op("str spare, [sp, #{}]", cursor_at);
      routine.op("ldr spare, [sp, #{}]", offset_at);
      routine.op("adds row, spare");
      is_signal ? write_signal_line(routine, spec) : write_line(routine, spec);
      routine.op("ldr spare, [sp, #{}]", cursor_at);
      routine.label(3);
      routine.op("ldm spare!, {{row}}");
      routine.op("cmp row, #0");
      routine.jump_back("ne", 2);
    });
    routine.count(routine.taken_jump_work() + Work{.cycles = 4});  // to find the first row
    routine.op("ldr spare, [sp, #{}]", sums_at);
    store_sums(routine, sums, "spare", std::array<std::string, 4>{"tap_0", "tap_1", "tap_2", "input"});
    routine.op("str spare, [sp, #{}]", sums_at);
    if (!spec.has_copies) {
      routine.op("ldr input, [sp, #{}]", offset_at);
      routine.op("adds input, #{}", is_signal ? signal_channels : 1);
      routine.op("str input, [sp, #{}]", offset_at);
    }
    routine.op("ldr input, [sp, #{}]", skip_at);
    routine.op("adds weights, input");
    routine.op("ldr input, [sp, #{}]", sums_end_at);
    routine.op("cmp spare, input");
    routine.jump_back("ne", 1);
  });
  routine.leave();
  routine.name_by_content();
  slide.per_call = routine.work();
  slide.source = spec.machine.has_thumb2 ? routine.source({"thumb1/cpu", "thumb1/thumb2", "thumb1/depthwise"})
                                         : routine.source({"thumb1/cpu", "thumb1/depthwise"});
  return slide;
}

const Slide& slide_routine(const SlideSpec& spec) {
  static Memo<SlideSpec, Slide> slides;
  return slides.of(spec, [&] { return write_slide(spec); });
}

struct Segment {
  Columns columns;
  int64_t first_column = 0;
  int64_t repeats = 1;
};

std::vector<Segment> segments_of(const ConvLayer& layer) {
  const WindowAxis& x = layer.window.x;
  std::vector<Segment> segments;
  for (int64_t first = 0; first < layer.output.width; first += most_pixels) {
    Segment segment = {.first_column = std::max<int64_t>(first * x.stride - x.pad, 0)};
    for (int64_t output = first; output < std::min<int64_t>(first + most_pixels, layer.output.width);
         ++output) {
      auto& taps = segment.columns.emplace_back(x.size);
      for (int64_t tap = 0; tap < x.size; ++tap) {
        const int64_t column = output * x.stride - x.pad + tap * x.dilation;
        if (column >= 0 && column < layer.input.width)
          taps[tap] = static_cast<int>(column - segment.first_column);
      }
    }
    const bool repeats = !segments.empty() && segments.back().columns == segment.columns &&
                         segment.first_column ==
                             segments.back().first_column + segments.back().repeats * most_pixels * x.stride;
    repeats ? void(++segments.back().repeats) : segments.push_back(std::move(segment));
  }
  return segments;
}

// For each turn and each line: a word for every three taps, or one for four channels.
Constant packed_filters(const ConvLayer& layer, bool is_signal, int64_t line_bytes) {
  const int64_t channels = layer.output.channels, taps = layer.window.x.size;
  return piecewise_constant(
      fmt::format("pack({})", layer.weights.description()), 1,
      channels / (is_signal ? signal_channels : 1) * layer.window.y.size * line_bytes,
      [=, source = layer.weights, lines = layer.window.y.size, zeros = layer.weight_quantization,
       has_offsets = layer.arithmetic == Arithmetic::int8_offset](int64_t /*piece*/, std::span<uint8_t> out) {
        const std::vector<uint8_t> weights = source.all_bytes();
        for (int64_t index = 0; index < std::ssize(weights); ++index) {
          const int64_t channel = index % channels, tap = index / channels % taps,
                        line = index / channels / taps;
          const int64_t turn = is_signal ? channel / signal_channels : channel;
          const int64_t byte =
              is_signal ? channel % signal_channels : tap / word_taps * 4 + tap_bytes.at(tap % word_taps);
          out[(turn * lines + line) * line_bytes + byte] = weights[index];
          if (has_offsets)
            out[(turn * lines + line) * line_bytes + byte / 4 * 4 + zero_point_byte] =
                static_cast<uint8_t>(zeros.zero(channel));
        }
      });
}

}  // namespace

Kernels depthwise_kernels(const ConvLayer& layer, const Machine& machine) {
  const auto& [y, x] = layer.window;
  const int64_t channels = layer.output.channels;
  const int64_t inputs = layer.input.channels, copies = channels / inputs;
  const bool has_offsets = layer.arithmetic == Arithmetic::int8_offset;
  if (y.size > most_lines || x.size > most_columns || int64_t{most_pixels} * x.stride + x.span() > most_gap)
    return {};
  const bool is_signal = layer.output.width == 1 && x.size == 1 && x.pad == 0 &&
                         channels % signal_channels == 0 && copies == 1 && !has_offsets;
  const int64_t turn_channels = is_signal ? signal_channels : 1, line_bytes = 4 * ceil_div(x.size, word_taps);
  const Finish& finish =
      finish_routine(machine, rescale_form(layer.multipliers, layer.output_zero_point, layer.clamp));
  const int64_t line_sixteenths = std::llround(16 * inside_taps(y, layer.input.height, layer.output.height));

  std::vector<SourceRef> routines = {finish.source};
  Parameter::List segments;
  Work row{45 + int64_t{30} * y.size};
  for (const Segment& segment : segments_of(layer)) {
    const Slide& slide = slide_routine(
        {machine, is_signal ? Columns{} : segment.columns, layer.input_zero_point, has_offsets, copies > 1});
    const int64_t pixels = std::ssize(segment.columns), block_channels = most_sums / pixels;
    const int64_t blocks =
        copies > 1 ? inputs * ceil_div(copies, block_channels) : ceil_div(channels, block_channels);
    const int64_t turns = channels / turn_channels;
    routines.push_back(slide.source);
    segments.emplace_back(Parameter::List{slide.source->name, segment.repeats, pixels, block_channels,
                                          (segment.first_column - 1) * inputs, pixels * x.stride * inputs});
    row +=
        Work{10} + segment.repeats * (Work{15} + blocks * (Work{45} + slide.per_call) +
                                      turns * slide.per_turn + turns * line_sixteenths * slide.per_line / 16 +
                                      finish.of_call(channels, pixels) + (blocks - 1) * finish.per_call);
  }
  segments.emplace_back(Parameter::List{"NULL", 0, 0, 0, 0, 0});

  const Constant records = piecewise_constant(
      "records", channels, record_bytes,
      [bias = layer.bias, multipliers = layer.multipliers](int64_t channel, std::span<uint8_t> out) {
        rescale_record(static_cast<int32_t>(bias[channel]), multipliers[channel]).read(0, out);
      });
  return {{.name = "thumb1 depthwise",
           .function = "snug_thumb1_depthwise",
           .parameters = {{"finish", finish.source->name},
                          {"segments", pointer_to("snug_thumb1_segment", std::move(segments))},
                          {"input_channels", inputs},
                          {"channels", channels},
                          {"group_channels", copies > 1 ? copies : channels},
                          {"filter_bytes", y.size * line_bytes / turn_channels},
                          {"line_bytes", line_bytes},
                          {"y", axis_parameter(y, layer.input.height, layer.output.height)}},
           .source = calling(runtime_source("thumb1/depthwise"), routines),
           .weights = joined_constant({records, packed_filters(layer, is_signal, line_bytes)}),
           .work = [row](CallShape call) { return Work{35} + call.rows * row; }}};
}

}  // namespace snugc::thumb1
