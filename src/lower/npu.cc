#include "lower/npu.h"

#include <numeric>

#include "kernels/ethos/ethos.h"
#include "ops/elements.h"

namespace snugc {
namespace {

using ethos::View;

void settle_memories(Program& program, const LowerOptions& options) {
  if (!program.npu->has_far_arena()) return;
  for (Value& value : program.values)
    value.is_far =
        !value.constant && (value.state || value.size_bytes() > options.most_near_bytes.value_or(INT64_MAX));
  for (const Task& task : program.tasks) {
    if (task.runs_on_npu() || !options.cpu_is_tflm) continue;
    program.values[task.output].is_far = true;
    for (const Operand& input : task.inputs)
      program.values[input.value].is_far = !program.values[input.value].constant;
  }
  for (const Port& port : program.inputs) program.values[port.value].is_far |= !port.row_axis;
  for (const Port& port : program.outputs)
    program.values[port.value].is_far = !program.values[port.value].constant;
}

// Values that must have one layout are a family. It is in bricks if they fill whole ones, so that it costs no
// memory, and only the NPU touches it, always as the same image.
void settle_layouts(Program& program) {
  std::vector<int> parents(program.values.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto family_of = [&](ValueId id) {
    int family = index_of(id);
    while (parents[family] != family) family = parents[family] = parents[parents[family]];
    return family;
  };
  std::vector<std::pair<ValueId, View>> uses;
  for (const Task& task : program.tasks) {
    const ethos::Job none, &job = task.runs_on_npu() ? *task.kernels[0].job : none;
    uses.emplace_back(task.output, job.output_view);
    for (size_t index = 0; index < task.inputs.size(); ++index) {
      const ValueId input = task.inputs[index].value;
      uses.emplace_back(input, index < job.input_views.size() ? job.input_views[index] : View{});
      if (uses.back().second.kind == View::Kind::shared) parents[family_of(input)] = family_of(task.output);
    }
  }
  for (const ValueId id : program.values.ids()) {
    if (program.values[id].makers.empty() || program.values[id].state) uses.emplace_back(id, View{});
  }
  for (const Port& port : program.outputs) uses.emplace_back(port.value, View{});

  std::vector<std::optional<View>> views(parents.size());
  for (const auto& [id, view] : uses) {
    std::optional<View>& agreed = views[family_of(id)];
    if (view.kind != View::Kind::shared) agreed = agreed.value_or(view) == view ? view : View{};
  }
  for (const ValueId id : program.values.ids()) {
    const View view = views[family_of(id)].value_or(View{});
    program.values[id].is_bricks =
        view.kind == View::Kind::image && view.channels % ethos::brick_channels == 0;
  }
}

ethos::Routine::Operands operands_of(const Program& program, const Task& task) {
  const ethos::Npu& npu = *program.npu;
  const auto placement_of = [&](ValueId id, View view) -> ethos::Placement {
    const Value& value = program.values[id];
    return {value.is_bricks && view.kind == View::Kind::image, value.constant ? npu.constants
                                                               : value.is_far ? npu.arena
                                                                              : npu.sram};
  };
  const ethos::Job& job = *task.kernels[0].job;
  ethos::Routine::Operands operands{.output = placement_of(task.output, job.output_view),
                                    .rows = program.rows_of(task)};
  for (size_t index = 0; index < task.inputs.size(); ++index)
    operands.inputs.push_back(placement_of(task.inputs[index].value,
                                           index < job.input_views.size() ? job.input_views[index] : View{}));
  return operands;
}

}  // namespace

bool write_mean_on_npu(Builder& builder, const Mean& op) {
  constexpr int64_t most_height = 64;
  const Tensor &input = builder.input(), &output = builder.output();
  if (domain_of(input) != Domain::quantized || input.type == DType::uint8 || output.type != input.type ||
      op.axes.empty())
    return false;
  const int64_t outer = extent_of(input.shape, 0, op.axes.front());
  const int64_t count = extent_of(input.shape, op.axes.front(), op.axes.back() + 1);
  const int64_t inner = element_count(input.shape) / outer / count;
  if (outer * inner != element_count(output.shape) || inner > ethos::most_extent) return false;

  // A lone window takes the rows as they come, if it can.
  int64_t height = outer > 1 ? 1 : std::min(builder.source().rows, most_height);
  while (count % height != 0) --height;
  const auto size_of = [&](int64_t rows, int64_t columns) {
    return ImageSize{static_cast<int>(rows), static_cast<int>(columns), static_cast<int>(inner)};
  };
  ConvLayer layer{{size_of(outer * height, count / height),
                   size_of(outer, 1),
                   {.y = {static_cast<int>(height)}, .x = {static_cast<int>(count / height)}}}};
  layer.kind = ConvLayer::Kind::depthwise;
  layer.groups = static_cast<int>(inner);
  layer.arithmetic = input.type == DType::int8 ? Arithmetic::int8 : Arithmetic::int16;
  layer.weights = filled_constant(count * inner, {1});
  layer.bias.resize(inner);
  layer.multipliers.assign(inner, mean_multiplier(builder.graph, builder.node));
  layer.input_zero_point = input.quantization.zero_point;
  layer.output_zero_point = output.quantization.zero_point;
  layer.clamp = limits_of(output.type);
  if (!builder.suits_npu(layer)) return false;
  builder.write(outer, {builder.read(0, layer.input.height, window_reach(layer))},
                builder.kernels_for(layer));
  return true;
}

void stage_input(Builder::Shared& shared, const Port& port, const LowerOptions& options) {
  const Value source = shared.program.values[port.value];
  const ethos::Npu& npu = *shared.lookup.npu;
  if (!npu.has_far_arena() || !npu.is_u65 || port.row_axis || source.planes > 1 ||
      domain_of(shared.graph.tensors[port.tensor]) != Domain::quantized ||
      is_result(shared.graph, port.tensor) ||
      source.size_bytes() > options.most_near_bytes.value_or(INT64_MAX))
    return;
  shared.add_task({.name = source.name + " (copy)",
                   .inputs = {{port.value, source.row_bytes, [](Range same) { return same; }}},
                   .output = shared.add_value(port.tensor, source.rows),
                   .kernels = {ethos::transfer_kernel(source.row_bytes)}});
}

void tune_for_npu(Program& program, const LowerOptions& options) {
  settle_memories(program, options);
  settle_layouts(program);
  for (Task& task : program.tasks) {
    if (!task.runs_on_npu()) continue;
    std::vector<ethos::Tuned> routines =
        ethos::tune(*program.npu, *task.kernels[0].job, operands_of(program, task));
    Kernel kernel = std::exchange(task.kernels, {})[0];
    kernel.job.reset();
    for (ethos::Tuned& tuned : routines) {
      kernel.routine = tuned.routine;
      kernel.weights = owned_constant(std::move(tuned.constants));
      kernel.work = [routine = tuned.routine](CallShape call) {
        const ethos::CallTime time = routine->time_of(call.rows, call.has_copied_weights);
        return Work{.cycles = time.cycles, .bus_cycles = time.constants_cycles};
      };
      task.kernels.push_back(kernel);
    }
  }
}

}  // namespace snugc
