#include "lower/builder.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "ops/ops.h"

namespace snugc {
ValueId Builder::Shared::value_of(TensorId tensor) {
  if (values[tensor]) return values[tensor].value();
  for (const ProgramState& state : program.states) {
    if (program.values[state.before].tensor == tensor)
      return values[tensor].emplace(add_copy(state.before, tensor));
  }
  const ValueId id = add_value(tensor, 1);
  program.values[id].constant = in_words(graph.tensors[tensor]);
  program.values[id].contiguous = true;
  return id;
}

ValueId Builder::Shared::add_value(TensorId tensor, int64_t rows) {
  const Tensor& described = graph.tensors[tensor];
  const ValueId id = program.values.add(
      {.name = described.name, .tensor = tensor, .rows = rows, .row_bytes = described.size_bytes() / rows});
  values[tensor] = id;
  return id;
}

ValueId Builder::Shared::add_copy(ValueId original, TensorId tensor) {
  const Value& source = program.values[original];
  const Value value{.name = graph.tensors[tensor].name,
                    .tensor = tensor,
                    .rows = source.rows,
                    .row_bytes = source.row_bytes};
  const ValueId copy = program.values.add(value);
  add_task({.name = value.name + " (copy)",
            .inputs = {{original, value.row_bytes, [](Range same) { return same; }}},
            .output = copy,
            .kernels = lookup.find(CopyLayer{value.row_bytes})});
  return copy;
}

TaskId Builder::Shared::add_task(Task task) {
  std::vector<TaskId>& makers = program.values[task.output].makers;
  if (task.receives_input()) return makers.emplace_back(program.tasks.add(std::move(task)));
  std::map<std::pair<int64_t, int64_t>, Kernels> by_tiling;
  for (Kernel& kernel : std::exchange(task.kernels, {}))
    by_tiling[{kernel.tile_rows, kernel.state_bytes}].push_back(std::move(kernel));
  const TaskId first{program.tasks.size()};
  for (auto& [tiling, kernels] : by_tiling) {
    Task maker = task;
    maker.granule_rows = std::lcm(task.granule_rows, tiling.first);
    maker.state_bytes += tiling.second;
    maker.kernels = std::move(kernels);
    std::ranges::stable_sort(maker.kernels, {}, &Kernel::scratch_bytes);
    makers.push_back(program.tasks.add(std::move(maker)));
  }
  return first;
}

int64_t Builder::flexible_rows(int index, int64_t unit) {
  const int64_t units = element_count(input(index).shape) / unit;
  const Value& value = source(index);
  if (value.rows > 1 && units % value.rows == 0) return value.rows;
  const int64_t preferred = shared_.preferred_rows[node.outputs[0]];
  return units % preferred == 0 ? preferred : units;
}

Operand Builder::read(int index, int64_t rows, Reach reach) {
  const ValueId id = shared_.value_of(node.inputs[index]);
  Value& value = shared_.program.values[id];
  const int64_t row_bytes = value.size_bytes() / value.planes / rows;
  const bool is_table =
      index == 0 && std::holds_alternative<Gather>(node.op) && std::get<Gather>(node.op).axis == 0;
  if (value.size_bytes() > INT32_MAX && !is_table) {
    fail(Fault::unsupported,
         "'{}' reads '{}', which takes 2 GiB or more; only a layer's weights and a table of embeddings may",
         printable(node.name), printable(value.name));
  }
  if (value.row_bytes % row_bytes != 0) value.contiguous = true;
  return {id, row_bytes, std::move(reach)};
}

std::vector<Operand> Builder::read_whole_inputs() {
  std::vector<Operand> operands(node.inputs.size());
  for (int index = 0; index < std::ssize(operands); ++index) operands[index] = read_same_rows(index, 1);
  return operands;
}

TaskId Builder::add_principal_task(Task task, ValueId output) {
  task.name = node.name;
  task.nodes = {id_};
  task.output = output;
  if (task.macs == 0) task.macs = count_macs(graph, node);
  return shared_.add_task(std::move(task));
}

TaskId Builder::write(int64_t rows, Task task) {
  const std::optional<ValueId> known = shared_.values[node.outputs[0]];
  invariant(!known || shared_.program.values[*known].rows == rows, "a value's makers agree on its rows");
  return add_principal_task(std::move(task), known ? *known : shared_.add_value(node.outputs[0], rows));
}

TaskId Builder::write(int64_t rows, std::vector<Operand> inputs, Kernels kernels) {
  return write(rows, {.inputs = std::move(inputs), .kernels = std::move(kernels)});
}

void Builder::write_outputs(Task task, int64_t rows) {
  if (node.outputs.size() == 1) {
    write(rows, std::move(task));
    return;
  }
  const std::vector<int64_t> offsets = record_offsets(graph, node, rows);
  const ValueId record = write_record(rows, offsets.back(), std::move(task));
  for (int index = 0; index < std::ssize(node.outputs); ++index) {
    if (is_wanted(index)) take_output(index, record, {0, rows}, offsets[index]);
  }
}

ValueId Builder::write_record(int64_t rows, int64_t row_bytes, Task task) {
  const ValueId record =
      shared_.program.values.add({.name = node.name + " (results)", .rows = rows, .row_bytes = row_bytes});
  add_principal_task(std::move(task), record);
  return record;
}

void Builder::take_output(int index, ValueId record, Range rows, int64_t skipped_bytes) {
  const Operand source = {record, shared_.program.values[record].row_bytes, [rows](Range own) {
                            return Range{rows.first + own.first, rows.first + own.end};
                          }};
  const int64_t row_bytes = graph.output(node, index).size_bytes() / rows.size();
  write_output(index, rows.size(),
               {.inputs = {source}, .kernels = kernels_for(CopyLayer{row_bytes, rows.first, skipped_bytes})});
}

ValueId Builder::write_output(int index, int64_t rows, Task task) {
  task.name = fmt::format("{} (output {})", node.name, index);
  task.nodes = {id_};
  const ValueId output = task.output = shared_.add_value(node.outputs[index], rows);
  shared_.add_task(std::move(task));
  return output;
}

bool Builder::is_wanted(int output_index) const {
  if (output_index >= std::ssize(node.outputs)) return false;
  const TensorId tensor = node.outputs[output_index];
  return is_result(graph, tensor) || !find_readers(graph)[tensor].empty();
}

void Builder::write_through_sums(int64_t rows, int64_t sum_rows, const Layer& accumulate, const Layer& finish,
                                 int64_t sum_bytes) {
  const std::optional<ValueId> known = shared_.values[node.outputs[0]];
  // A value's makers must agree on its rows, so otherwise the one that it has is left alone.
  if (known && shared_.program.values[*known].rows != sum_rows) return;
  const Operand operand = read_same_rows(0, rows);
  const int64_t row_bytes = element_count(output().shape) / sum_rows * sum_bytes;
  const ValueId sums =
      shared_.program.values.add({.name = node.name + " (sums)", .rows = sum_rows, .row_bytes = row_bytes});
  shared_.add_task({.name = node.name + " (sums)",
                    .nodes = {id_},
                    .inputs = {operand},
                    .output = sums,
                    .fold = rows / sum_rows,
                    .macs = count_macs(graph, node),
                    .kernels = kernels_for(accumulate)});
  shared_.program.values[sums].serves = known;
  shared_.add_task({.name = node.name,
                    .nodes = {id_},
                    .inputs = {{sums, row_bytes, operand.reach}},
                    .output = known ? *known : shared_.add_value(node.outputs[0], sum_rows),
                    .kernels = kernels_for(finish)});
}

Kernels in_place_only_if(bool is_safe, Kernels kernels) {
  for (Kernel& kernel : kernels) kernel.in_place &= is_safe;
  return kernels;
}

std::vector<int64_t> record_offsets(const Graph& graph, const Node& node, int64_t rows) {
  std::vector<int64_t> offsets = {0};
  for (const TensorId id : node.outputs)
    offsets.push_back(round_up(offsets.back() + graph.tensors[id].size_bytes() / rows, sizeof(int32_t)));
  return offsets;
}

Reach per_image(int64_t input_height, int64_t output_height, Reach within_image) {
  return [=, within_image = std::move(within_image)](Range rows) {
    Range read;
    for (int64_t image = rows.first / output_height; image * output_height < rows.end; ++image) {
      const int64_t top = image * output_height;
      const Range own = intersection({rows.first - top, rows.end - top}, {0, output_height});
      const Range part = intersection(within_image(own), {0, input_height});
      read = hull(read, {image * input_height + part.first, image * input_height + part.end});
    }
    return read;
  };
}

Reach window_reach(const Sliding& sliding) {
  return per_image(sliding.input.height, sliding.output.height, [y = sliding.window.y](Range rows) {
    return Range{rows.first * y.stride - y.pad, (rows.end - 1) * y.stride - y.pad + y.span()};
  });
}

}  // namespace snugc
