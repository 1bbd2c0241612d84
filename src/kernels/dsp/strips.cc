// Each input is loaded once for a row of the window, and joined with its neighbour, so that one
// SMLAD takes two taps. For three taps w0 w1 w2 and the inputs a b c d:
//
//   output 0 = (a, b) . (w0, w1) + c * w2
//   output 1 = b * w0 + (c, d) . (w1, w2)
//
// Storing w1 twice fills the word, and lets both outputs use the same pairs of inputs.
#include "kernels/dsp/strips.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "base/memo.h"

namespace snugc::dsp {
namespace {

constexpr int sum_registers = 8;  // r6 to r12, and lr
constexpr int pass_taps = 8;      // a wider row takes several passes
constexpr int64_t offset_reach = 4096;

// Byte offsets in the stack frame.
enum Frame { output_at = 0, cursor_at = 8, channel_at = 12, rows_at = 16, hops_at = 8 };

enum Label { next_channel = 1, next_row, fetch_row, rows_done };

// One multiply: of the pair of inputs at a position, or of one input by one half of a register.
struct Term {
  int output = 0;
  int tap = 0;
  int taps_register = 0;
  std::optional<char> half;
};

int taps_registers(int taps) { return std::max(2, (std::min(taps, pass_taps) + 1) / 2); }

std::string sum_of(int output) { return fmt::format("sum{}", output); }

// For one pass over `taps` taps.
std::vector<Term> terms_of(const StripSpec& spec, int output, int taps) {
  if (spec.taps == 3) {
    if (int64_t{output} * spec.stride / spec.dilation % 2 == 1) return {{output, 0, 0, 'b'}, {output, 1, 1}};
    return {{output, 0, 0}, {output, 2, 1, 't'}};
  }
  std::vector<Term> terms;
  for (int tap = 0; tap < taps; tap += 2)
    terms.push_back({output, tap, tap / 2, tap + 1 == taps ? std::optional('b') : std::nullopt});
  return terms;
}

class StripWriter {
 public:
  StripWriter(const Prices& prices, const StripSpec& spec);
  StripRoutine write();

 private:
  void write_entry();
  void write_zero_point(const std::string& to);
  void write_taps_load(int taps);
  void write_input_load(const std::string& to, int64_t position);
  void write_term(const Term& term, const std::string& input, const std::string& sum, bool fresh);
  void write_pass(int first_tap, int taps);
  void write_row();
  void write_padding_row();
  void write_row_loop();
  void write_results();
  int frame_bytes() const;
  std::string next_value() { return fmt::format("value{}", used_values_++ % values_); }

  StripSpec spec_;
  Routine routine_;
  std::vector<bool> started_;  // for each sum
  int64_t advanced_ = 0;       // bytes that `input` has moved along its row, to keep offsets in reach
  int values_ = 2;  // registers for inputs, which take turns so that a load need not wait for a multiply
  int used_values_ = 0;
  Work padding_row_saving_;
};

bool has_side_padding(const StripSpec& spec) { return spec.inside != Range{0, spec.positions()}; }

std::string routine_name(const StripSpec& spec) {
  constexpr std::array kinds = {"inner", "strip", "signal"};
  std::string name = fmt::format("snug_dsp_{}{}_{}x{}_c{}", kinds.at(static_cast<size_t>(spec.kind)),
                                 spec.outputs, spec.rows, spec.taps, spec.input_channels);
  if (spec.multiplier > 1) append(name, "x{}", spec.multiplier);
  if (spec.stride > 1) append(name, "_s{}", spec.stride);
  if (spec.dilation > 1) append(name, "_d{}", spec.dilation);
  if (has_side_padding(spec)) append(name, "_in{}to{}", spec.inside.first, spec.inside.end);
  StripSpec numbers = spec;
  if (spec.zero_point && !has_side_padding(spec) && spec.kind != StripKind::looped) numbers.zero_point = 0;
  return name + numbers_suffix(numbers);
}

StripWriter::StripWriter(const Prices& prices, const StripSpec& spec)
    : spec_(spec),
      routine_(prices, routine_name(spec),
               spec.kind == StripKind::signal ? "snug_dsp_signal_strip" : "snug_dsp_strip",
               fmt::format("A strip of {} for each of {} channels.", spec.outputs, spec.input_channels)),
      started_(spec.outputs, spec.kind == StripKind::looped) {
  int number = 0;
  const auto name = [&](const std::string& text) {
    routine_.name_register(text, number == 13 ? 14 : number);
    ++number;
  };
  name(spec.kind == StripKind::signal ? "channel" : "input");
  for (const char* text : {"weights", "value0", "value1"}) name(text);
  for (int index = 0; index < taps_registers(spec.taps); ++index) name(fmt::format("taps{}", index));
  if (spec.kind == StripKind::signal) name("rows");
  for (int output = 0; output < spec.outputs; ++output) name(sum_of(output));
  // With a register to spare, stores need not wait until the constants are done with.
  routine_.name_register("output", number < 13 ? number : 2);
  while (number < 14) name(fmt::format("value{}", values_++));
  name_rescale_registers(routine_, 2);
  routine_.name_registers(3, {"output_end", "far"});
}

int StripWriter::frame_bytes() const {
  if (spec_.kind == StripKind::signal) return 8;
  return spec_.kind == StripKind::looped ? rows_at + 4 : hops_at + 4 * spec_.rows;
}

void StripWriter::write_entry() {
  routine_.enter(4, 11);
  if (!spec_.zero_point) {
    routine_.op("ldr r4, [weights], #4");
    routine_.push("r4", 1);
  }
  write_scale_push(routine_, spec_.form);
  routine_.reserve(frame_bytes());
  routine_.add_constant("r4", "r2", int64_t{spec_.input_channels} * spec_.multiplier);
  routine_.op("strd r2, r4, [sp, #{}]", int{output_at});
  if (spec_.kind == StripKind::signal) {
    routine_.op("mov rows, r0");
    routine_.op("mov channel, #0");
  } else if (spec_.kind == StripKind::looped) {
    routine_.op("strd r3, r0, [sp, #{}]", int{channel_at});
  } else {
    routine_.comment("One pointer hops from row to row, and from the last to the next channel of the first.");
    routine_.op("ldr r2, [r0]");
    std::string from = "r2";
    for (int row = 1; row <= spec_.rows; ++row) {
      const std::string to = row % 2 == 1 ? "r4" : "r5";
      if (row < spec_.rows) {
        routine_.op("ldr {}, [r0, #{}]", to, 4 * row);
      } else {
        routine_.op("add {}, r2, #1", to);
      }
      routine_.op("sub r6, {}, {}", to, from);
      routine_.op("str r6, [sp, #{}]", hops_at + 4 * (row - 1));
      from = to;
    }
    routine_.op("add input, r2, r3");
  }
}

void StripWriter::write_zero_point(const std::string& to) {
  spec_.zero_point ? routine_.op("mov {}, #{}", to, *spec_.zero_point)
                   : routine_.op("ldr {}, [sp, #{}]", to, frame_bytes());
}

void StripWriter::write_taps_load(int taps) {
  if (spec_.has_wide_taps) {
    for (int index = 0; index < (taps + 1) / 2; ++index) routine_.op("ldr taps{}, [weights], #4", index);
    return;
  }
  for (int tap = 0; tap < taps; tap += 4) {
    const int low = tap / 2;
    if (taps - tap == 1) {
      routine_.op("ldrsb taps{}, [weights], #1", low);
      continue;
    }
    const int bytes = spec_.is_unpadded ? std::min(taps - tap, 4) : 4;
    const bool repeats_middle = spec_.is_unpadded && spec_.taps == 3;
    routine_.op("ldr taps{}, [weights], #{}", low, bytes);
    if (bytes == 2) routine_.op("pkhbt taps{0}, taps{0}, taps{0}, lsl #8", low);
    if (taps - tap > 2) routine_.op("sxtb16 taps{}, taps{}, ror #{}", low + 1, low, repeats_middle ? 24 : 8);
    routine_.op("sxtb16 taps{0}, taps{0}", low);
    if (repeats_middle) routine_.op("pkhtb taps1, taps1, taps0, asr #16");
  }
}

void StripWriter::write_input_load(const std::string& to, int64_t position) {
  if (spec_.kind == StripKind::signal) {
    routine_.op("ldr {}, [rows, #{}]", to, 4 * position);
    routine_.op("ldrsb {0}, [{0}, channel]", to);
  } else if (spec_.inside.contains(position)) {
    const int64_t offset = (position - spec_.inside.first) * spec_.input_channels;
    const int64_t base = offset - offset % offset_reach;
    routine_.add_constant("input", "input", base - std::exchange(advanced_, base));
    routine_.op("ldrsb {}, [input, #{}]", to, offset - base);
  } else {
    write_zero_point(to);
  }
}

void StripWriter::write_term(const Term& term, const std::string& input, const std::string& sum, bool fresh) {
  const std::string kind = term.half ? fmt::format("{}b{}", fresh ? "smul" : "smla", *term.half)
                           : fresh   ? "smuad"
                                     : "smlad";
  routine_.op("{} {}, {}, taps{}{}", kind, sum, input, term.taps_register, fresh ? "" : ", " + sum);
}

void StripWriter::write_pass(int first_tap, int taps) {
  write_taps_load(taps);
  // In this order, the second input of a pair is the next to be needed.
  std::map<std::pair<int64_t, int64_t>, std::vector<Term>> by_position;
  for (int output = 0; output < spec_.outputs; ++output) {
    for (const Term& term : terms_of(spec_, output, taps)) {
      const int64_t position =
          int64_t{output} * spec_.stride + int64_t{first_tap + term.tap} * spec_.dilation;
      by_position[{position % spec_.dilation, position}].push_back(term);
    }
  }
  std::string neighbour;
  std::optional<int64_t> loaded;
  for (const auto& [key, terms] : by_position) {
    const int64_t position = key.second;
    const std::string value = loaded == position ? neighbour : next_value();
    if (loaded != position) write_input_load(value, position);
    if (std::ranges::any_of(terms, [](const Term& term) { return !term.half; })) {
      loaded = position + spec_.dilation;
      write_input_load(neighbour = next_value(), *loaded);
      routine_.op("pkhbt {0}, {0}, {1}, lsl #16", value, neighbour);
    }
    for (const Term& term : terms) {
      write_term(term, value, sum_of(term.output), !started_[term.output]);
      started_[term.output] = true;
    }
  }
}

void StripWriter::write_row() {
  advanced_ = 0;
  for (int tap = 0; tap < spec_.taps; tap += pass_taps)
    write_pass(tap, std::min(pass_taps, spec_.taps - tap));
}

// Every output gains the same: the zero point times the row's weights.
void StripWriter::write_padding_row() {
  write_zero_point("value0");
  routine_.op("pkhbt value0, value0, value0, lsl #16");
  bool fresh = true;
  for (int tap = 0; tap < spec_.taps; tap += pass_taps) {
    const int taps = std::min(pass_taps, spec_.taps - tap);
    write_taps_load(taps);
    for (const Term& term : terms_of(spec_, 0, taps))
      write_term(term, "value0", "value1", std::exchange(fresh, false));
  }
  for (int output = 0; output < spec_.outputs; ++output) routine_.op("add {0}, {0}, value1", sum_of(output));
}

void StripWriter::write_row_loop() {
  for (int output = 0; output < spec_.outputs; ++output) routine_.op("mov {}, #0", sum_of(output));
  routine_.op("ldrd value1, value0, [sp, #{}]", int{channel_at});
  routine_.op("b {}f", int{fetch_row});

  Work fetch;
  const Work row = routine_.loop(next_row, spec_.rows, [&] {
    routine_.op("add input, input, value1");
    write_row();
    routine_.op("ldrd value0, value1, [sp, #{}]", int{cursor_at});
    routine_.label(fetch_row);
    fetch = routine_.times(1, [&] {
      routine_.op("ldr input, [value0], #4");
      routine_.op("str value0, [sp, #{}]", int{cursor_at});
      routine_.comment("An address, the end of the rows (1), or a row of padding (0).");
      routine_.op("cmp input, #1");
      routine_.op("bhi {}b", int{next_row});
    });
  });
  routine_.count(fetch);
  routine_.op("beq {}f", int{rows_done});
  const Work padding = routine_.times(0, [&] {
    write_padding_row();
    routine_.op("ldrd value0, value1, [sp, #{}]", int{cursor_at});
    routine_.op("b {}b", int{fetch_row});
  });
  routine_.label(rows_done);
  routine_.op("add value1, value1, #1");
  routine_.op("str value1, [sp, #{}]", int{channel_at});
  // Such a row takes both branches the way that they seldom go.
  padding_row_saving_ = row - fetch - padding - Work{.cycles = routine_.core() == timing::Core::m7 ? 12 : 0};
}

void StripWriter::write_results() {
  const int row_bytes = spec_.taps % 4 == 1 ? spec_.taps : static_cast<int>(round_up(spec_.taps, 4));
  const int gap_bytes = spec_.has_wide_taps || spec_.is_unpadded ? 0 : -(spec_.rows * row_bytes) & 3;
  std::vector<std::string> sums(spec_.outputs);
  for (int output = 0; output < spec_.outputs; ++output) sums[output] = sum_of(output);
  write_rescale(routine_, spec_.form, sums, 0, gap_bytes, frame_bytes());
  routine_.op("add weights, weights, #{}", gap_bytes + spec_.form.channel_bytes());
  routine_.op("ldr output, [sp, #{}]", int{output_at});
  routine_.op("ldr output_end, [sp, #{}]", output_at + 4);
  int64_t far = 0;
  for (int output = 1; output < spec_.outputs; ++output) {
    const int64_t offset = int64_t{output} * spec_.input_channels * spec_.multiplier;
    if (offset - far >= offset_reach) {
      far = offset - offset % offset_reach;
      routine_.add_constant("far", "output", far);
    }
    routine_.op("strb {}, [{}, #{}]", sums[output], far > 0 ? "far" : "output", offset - far);
  }
  routine_.op("strb sum0, [output], #{}", spec_.multiplier);
  routine_.op("str output, [sp, #{}]", int{output_at});
  routine_.op("cmp output, output_end");
}

StripRoutine StripWriter::write() {
  write_entry();
  routine_.loop(next_channel, spec_.input_channels, [&] {
    if (spec_.kind == StripKind::signal) {
      write_row();
      routine_.op("add channel, channel, #1");
    } else if (spec_.kind == StripKind::looped) {
      write_row_loop();
    } else {
      for (int row = 0; row < spec_.rows; ++row) {
        write_row();
        const std::string hop = next_value();
        routine_.op("ldr {}, [sp, #{}]", hop, hops_at + 4 * row);
        routine_.op("add input, input, {}", hop);
        routine_.add_constant("input", "input", -advanced_);
      }
    }
    write_results();
    routine_.op("bne {}b", int{next_channel});
  });
  routine_.leave();
  return {routine_.source(
              {"dsp/cpu", spec_.kind == StripKind::signal ? "dsp/signal_depthwise" : "dsp/depthwise"}),
          routine_.work(), spec_.input_channels * padding_row_saving_};
}

}  // namespace

int most_strip_outputs(timing::Core core, StripKind kind, int taps) {
  return sum_registers - (taps_registers(taps) - 2) - (kind == StripKind::signal ? 1 : 0) -
         (core == timing::Core::m7 ? 2 : 0);
}

StripRoutine strip_routine(const Prices& prices, const StripSpec& spec) {
  static Memo<std::pair<Prices, std::string>, StripRoutine> routines;
  return routines.of({prices, routine_name(spec)}, [&] { return StripWriter(prices, spec).write(); });
}

std::string numbers_suffix(const StripSpec& spec) {
  const std::string zero = !spec.zero_point       ? "_z"
                           : spec.zero_point == 0 ? ""
                                                  : "_z" + name_part(*spec.zero_point);
  return zero +
         (spec.has_wide_taps ? "_wide"
          : spec.is_unpadded ? "_unpadded"
                             : "") +
         spec.form.name_suffix();
}

std::vector<int> strip_weight_order(const StripSpec& spec) {
  const int rows = spec.rows, taps = spec.taps;
  std::vector<int> order;
  if (spec.has_wide_taps) {
    for (int row = 0; row < rows; ++row) {
      for (int half = 0; half < round_up(taps, 2); ++half) {
        const int tap = taps == 3 ? (half + 1) / 2 : half;
        order.push_back(tap < taps ? row * taps + tap : -1);
      }
    }
    return order;
  }
  for (int row = 0; row < rows; ++row) {
    for (int first = 0; first < taps; first += 4) {
      if (taps - first == 1) {
        order.push_back(row * taps + first);
        break;
      }
      // SXTB16 takes bytes 0 and 2 for one register, and bytes 1 and 3 for the next.
      for (const int tap : taps == 3 && !spec.is_unpadded ? std::array{0, 1, 1, 2} : std::array{0, 2, 1, 3})
        order.push_back(first + tap < taps ? row * taps + first + tap : -1);
    }
  }
  order.resize(round_up(std::ssize(order), 4), -1);
  if (spec.is_unpadded) std::erase(order, -1);
  return order;
}

}  // namespace snugc::dsp
