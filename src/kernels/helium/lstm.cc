// A step of an int8 LSTM, four units at a time. Their sums never leave the registers.
#include "kernels/helium/built_in.h"
#include "kernels/helium/helium.h"
#include "kernels/int8_recurrent.h"
#include "kernels/runtime.h"

namespace snugc::helium {
namespace {

constexpr int64_t tile_units = 4;
constexpr std::array gate_order = {cell_gate, input_gate, forget_gate, output_gate};

enum Label { next_tile = 1, next_depth };

Constant packed_tiles(const Operation& operation, const RecurrentSize& size) {
  const Constant on_input = operation.input(1).constant.value(),
                 on_hidden = operation.input(2).constant.value();
  return piecewise_constant(
      fmt::format("pack({}, {})", on_input.description(), on_hidden.description()),
      ceil_div(size.units, tile_units) * gate_count, dot_tile_bytes(size.inputs) + dot_tile_bytes(size.units),
      [=, of_input = lstm_biases(operation, 1), of_hidden = lstm_biases(operation, 2)](
          int64_t piece, std::span<uint8_t> out) {
        const int64_t unit = piece / gate_count * tile_units,
                      first = gate_order.at(piece % gate_count) * size.units + unit;
        const Range rows = {first, first + std::min(tile_units, size.units - unit)};
        pack_dot_tile(on_input, size.inputs, rows, of_input, out);
        pack_dot_tile(on_hidden, size.units, rows, of_hidden, out.subspan(dot_tile_bytes(size.inputs)));
      });
}

class StepWriter {
 public:
  StepWriter(const Prices& prices, const Operation& operation)
      : size_(recurrent_size(*operation.graph, *operation.node)),
        scaling_(lstm_scaling(*operation.graph, *operation.node)),
        hidden_zero_point_(operation.input(4).quantization.zero_point),
        r_(prices, fmt::format("snug_lstm_{}x{}", size_.inputs, size_.units), "snug_lstm_routine",
           "One step, four units at a time.") {}

  Kernel kernel(const RecurrentLayer& layer) {
    r_.name_registers(0, {"input", "hidden", "cell", "output", "sum0", "next_cell", "sum1", "weights", "sum2",
                          "line_weights", "sum3", "left", "factor"});
    r_.name_register("addend", 4);
    r_.name_register("room", 6);
    const Constant lines = sigmoid_lines();
    r_.enter(4, 11);
    r_.save_vectors(1);
    if (is_ragged_) r_.reserve(vector_bytes);
    r_.op("add line_weights, r1, #4");
    r_.op("add weights, r1, #{}", lines.size_bytes());
    r_.op("ldm r0, {{r0-r3, r5}}");
    r_.set_constant("left", size_.units);
    r_.loop(next_tile, ceil_div(size_.units, tile_units), [&] {
      write_tile();
      r_.op("subs left, left, #{}", tile_units);
      r_.op("bgt {}b", int{next_tile});
    });
    r_.leave();
    const SourceRef routine = finished(r_, "helium/lstm");
    return {.name = "helium lstm",
            .function = "snug_helium_lstm",
            .parameters = {sequence_field(layer), {"routine", routine->name}},
            .source = calling(runtime_source("helium/lstm"), {routine}),
            .weights = joined_constant({lines, packed_tiles(layer.operation, size_)}),
            .work = [step = Work{90} + r_.work()](CallShape call) { return Work{30} + call.rows * step; }};
  }

 private:
  void narrow(const Narrowing& narrowing, std::string_view sums) {
    prepare_narrowing(r_, narrowing);
    write_narrowing(r_, narrowing, sums, "q1");
  }

  // From q0 to `result`. The place is scaled to have 16 bits within a line, and is then one short: the rise
  // in the low half of the line's word makes that up.
  void write_curve(bool is_tanh, std::string_view result) {
    r_.op("vabs.s32 q1, q0");
    r_.op("vqshl.s32 q1, q1, #{}", is_tanh ? 8 : 7);
    r_.op("mov factor, #1");
    r_.op("vsub.i32 q1, q1, factor");
    if (is_tanh) {
      r_.op("vmvn.i32 q2, #0xff000000");
      r_.op("vmin.s32 q1, q1, q2");
    }
    r_.op("vshr.s32 q2, q1, #16");
    r_.op("vldrw.u32 q3, [line_weights, q2, uxtw #2]");
    r_.op("vmullb.u16 q1, q1, q3");
    r_.op("vshr.s32 q0, q0, #31");
    r_.op("vadd.i32 q1, q1, q3");
    r_.op("veor q0, q0, q1");
    r_.op("vrshr.s32 {}, q0, #{}", result, is_tanh ? 16 : 17);
    if (is_tanh) return;
    r_.op("mov factor, #{}", 1 << 14);
    r_.op("vadd.i32 {0}, {0}, factor", result);
  }

  void write_gate(int gate, std::string_view result) {
    write_dots(r_, next_depth, "input", size_.inputs);
    narrow(to_int16(scaling_.of_input.at(gate)), "q0");
    r_.op("vmov q3, q0");
    write_dots(r_, next_depth, "hidden", size_.units);
    narrow(to_int16(scaling_.of_hidden.at(gate)), "q0");
    r_.op("vqadd.s16 q0, q0, q3");
    r_.op("vmov.i32 q2, #3");
    r_.op("vmullb.s16 q0, q0, q2");
    write_curve(gate == cell_gate, result);
  }

  // Cells are aligned only if they come in fours. Otherwise they go byte by byte, by way of the stack.
  void enable_cell_bytes() {
    r_.op("mov room, sp");
    r_.op("usat factor, #3, left");
    r_.op("cmp factor, #{}", tile_units);
    r_.op("it gt");
    r_.op("movgt factor, #{}", tile_units);
    r_.op("add factor, factor, factor");
    r_.op("vctp.8 factor");
  }

  void load_cells() {
    if (!is_ragged_) return r_.op("vldrh.s32 q1, [cell], #8");
    enable_cell_bytes();
    r_.op("vpst");
    r_.op("vldrbt.8 q1, [cell], #8");
    r_.op("vstrb.8 q1, [room]");
    r_.op("vldrh.s32 q1, [room]");
  }

  // Nothing has changed `room` or the predicate since they were loaded.
  void store_cells() {
    if (!is_ragged_) return r_.op("vstrh.32 q0, [next_cell], #8");
    r_.op("vstrh.32 q0, [room]");
    r_.op("vldrb.8 q1, [room]");
    r_.op("vpst");
    r_.op("vstrbt.8 q1, [next_cell], #8");
  }

  void limit_cells(std::string_view instruction, int32_t bound) {
    r_.set_constant("factor", bound & 0xffff);
    r_.op("vdup.16 q1, factor");
    r_.op("{}.s16 q0, q0, q1", instruction);
  }

  void write_tile() {
    r_.comment("The update.");
    write_gate(gate_order[0], "q4");
    write_gate(gate_order[1], "q0");
    r_.op("vmul.i32 q4, q4, q0");
    narrow(to_int16(scaling_.update), "q4");
    r_.comment("The next cells.");
    write_gate(gate_order[2], "q0");
    load_cells();
    r_.op("vmul.i32 q0, q0, q1");
    narrow(to_int16(from_q15), "q0");
    r_.op("vqadd.s16 q0, q0, q4");
    if (scaling_.cell.max < INT16_MAX) limit_cells("vmin", scaling_.cell.max);
    if (scaling_.cell.min > INT16_MIN) limit_cells("vmax", scaling_.cell.min);
    store_cells();
    r_.comment("The outputs.");
    r_.op("vmovlb.s16 q0, q0");
    r_.set_constant("factor", scaling_.cell_factor);
    r_.op("vmul.i32 q0, q0, factor");
    if (scaling_.cell_shift > 0) r_.op("vrshr.s32 q0, q0, #{}", scaling_.cell_shift);
    write_curve(true, "q4");
    write_gate(gate_order[3], "q0");
    r_.op("vmul.i32 q0, q0, q4");
    narrow({scaling_.output, hidden_zero_point_}, "q0");
    if (is_ragged_) {
      r_.op("vctp.32 left");
      r_.op("vpst");
    }
    r_.op("vstrb{}.32 q0, [output], #4", is_ragged_ ? "t" : "");
  }

  RecurrentSize size_;
  LstmScaling scaling_;
  int32_t hidden_zero_point_;
  bool is_ragged_ = size_.units % tile_units != 0;
  Routine r_;
};

}  // namespace

Kernels kernels_for(const RecurrentLayer& layer, const KernelLookup& lookup) {
  if (layer.operation.input().type != DType::int8) return {};
  return {StepWriter(lookup.prices, layer.operation).kernel(layer)};
}

}  // namespace snugc::helium
