// The gates of an int8 LSTM, a unit at a time.
#include <array>

#include "kernels/dsp/built_in.h"
#include "kernels/dsp/dsp.h"
#include "kernels/int8_recurrent.h"

namespace snugc::dsp {
namespace {

constexpr int next_unit = 1;
constexpr int first_line_word = 2 * gate_count + 1;

// The two factors of each gate, and then the lines.
Constant gate_table(const LstmScaling& scaling) {
  std::vector<int32_t> factors;
  for (int gate = 0; gate < gate_count; ++gate) {
    for (const Multiplier multiplier : {scaling.of_input.at(gate), scaling.of_hidden.at(gate)})
      factors.push_back(narrowing_constants(to_int16(multiplier))[0]);
  }
  return joined_constant({owned_constant(factors), sigmoid_lines()});
}

class GateWriter {
 public:
  GateWriter(const Prices& prices, const Operation& operation, int64_t tile_units)
      : scaling_(lstm_scaling(*operation.graph, *operation.node)),
        hidden_zero_point_(operation.input(4).quantization.zero_point),
        tile_units_(tile_units),
        r_(prices, "snug_dsp_lstm_gates", "snug_lstm_gates",
           "From the sums of a tile to its cells and outputs.") {}

  TileLoop loop() {
    r_.name_registers(0, {"sums", "weights", "line_weights", "cell", "next_cell", "output", "units", "x", "y",
                          "held", "factor", "addend", "place"});
    r_.name_register("quarter", thumb::link_register);
    r_.enter(4, 11);
    r_.op("ldm r0, {{r0-r6}}");
    r_.op("add line_weights, line_weights, #{}", 4 * first_line_word);
    r_.op("mov place, #{}", 512 << 16);
    r_.op("mov quarter, #{}", 1 << 14);
    const Work unit = r_.loop(next_unit, 0, [&] {
      write_unit();
      r_.op("subs units, units, #1");
      r_.op("bne {}b", next_unit);
    });
    r_.leave();
    const SourceRef routine = finished(r_, "portable/lstm_s8");
    return {routine->name, routine, {}, r_.work(), unit};
  }

 private:
  // Every narrowing to 16 bits has the addend 1, or none.
  void narrow(Multiplier multiplier, const std::string& value, std::optional<int> factor_word = {}) {
    factor_word ? r_.op("ldr factor, [line_weights, #{}]", 4 * (*factor_word - first_line_word))
                : r_.set_constant("factor", narrowing_constants(to_int16(multiplier))[0]);
    write_narrowing(r_, to_int16(multiplier), {&value, 1});
  }

  // From x to `result`. One SMUAD follows the line, given 512 and the place along it.
  void write_curve(bool is_tanh, std::string_view result) {
    r_.op("eor y, x, x, asr #31");
    r_.op("sub y, y, x, asr #31");
    if (is_tanh) {
      r_.op("usat y, #16, y");
      r_.op("add y, y, y");
    }
    r_.op("lsr factor, y, #9");
    r_.op("bfi place, y, #0, #9");
    r_.op("ldr y, [line_weights, factor, lsl #2]");
    r_.op("smuad y, y, place");
    r_.op("eor y, y, x, asr #31");
    r_.op("add y, y, #{}", is_tanh ? 256 : 512);
    is_tanh ? r_.op("asr {}, y, #9", result) : r_.op("add {}, quarter, y, asr #10", result);
  }

  void write_gate(int gate, std::string_view result) {
    r_.op("ldr x, [sums, #{}]", 4 * gate);
    r_.op("ldr y, [sums, #{}]", 4 * (gate_count * tile_units_ + gate));
    r_.op("ldr factor, [weights, #{}]", 8 * gate);
    r_.op("add x, x, factor");
    if (hidden_zero_point_ != 0) {
      r_.op("ldr factor, [weights, #{}]", 8 * gate + 4);
      r_.op("add y, y, factor");
    }
    narrow(scaling_.of_input.at(gate), "x", 2 * gate);
    narrow(scaling_.of_hidden.at(gate), "y", 2 * gate + 1);
    r_.op("add x, x, y");
    r_.op("ssat x, #16, x");
    r_.op("add x, x, x, lsl #1");
    write_curve(gate == cell_gate, result);
  }

  void limit_cell(int32_t bound, std::string_view beyond) {
    r_.set_constant("y", bound);
    r_.op("cmp x, y");
    r_.op("it {}", beyond);
    r_.op("mov{} x, y", beyond);
  }

  void write_unit() {
    r_.op("mov addend, #1");
    r_.comment("The update.");
    write_gate(cell_gate, "held");
    write_gate(input_gate, "x");
    r_.op("mul held, held, x");
    narrow(scaling_.update, "held");
    r_.comment("The next cell.");
    write_gate(forget_gate, "x");
    r_.op("ldrsh y, [cell], #2");
    r_.op("mul x, x, y");
    narrow(from_q15, "x");
    r_.op("add x, x, held");
    r_.op("ssat x, #16, x");
    if (scaling_.cell.max < INT16_MAX) limit_cell(scaling_.cell.max, "gt");
    if (scaling_.cell.min > INT16_MIN) limit_cell(scaling_.cell.min, "lt");
    r_.op("strh x, [next_cell], #2");
    r_.comment("The output.");
    r_.set_constant("factor", scaling_.cell_factor);
    r_.op("mul x, x, factor");
    if (scaling_.cell_shift > 0) {
      r_.op("add x, x, #{}", 1 << (scaling_.cell_shift - 1));
      r_.op("asr x, x, #{}", scaling_.cell_shift);
    }
    write_curve(true, "held");
    write_gate(output_gate, "x");
    r_.op("mul x, x, held");
    const Narrowing to_hidden = {scaling_.output, hidden_zero_point_};
    prepare_narrowing(r_, to_hidden);
    write_narrowing(r_, to_hidden, std::array<std::string, 1>{"x"});
    r_.op("strb x, [output], #1");
    r_.op("add sums, sums, #{}", 4 * gate_count);
    r_.op("add weights, weights, #{}", 8 * gate_count);
  }

  LstmScaling scaling_;
  int32_t hidden_zero_point_;
  int64_t tile_units_;
  Routine r_;
};

}  // namespace

Kernels kernels_for(const RecurrentLayer& layer, const KernelLookup& lookup) {
  if (layer.operation.input().type != DType::int8) return {};
  const Constant table = gate_table(lstm_scaling(*layer.operation.graph, *layer.operation.node));
  return staged_lstm_kernels(layer, lookup, table, [&](int64_t tile_units) {
    return GateWriter(lookup.prices, layer.operation, tile_units).loop();
  });
}

}  // namespace snugc::dsp
