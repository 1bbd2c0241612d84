#include "lower/alternatives.h"

#include <algorithm>

#include "kernels/coded.h"

namespace snugc {
namespace {

constexpr int recomputing_tile_heights[] = {1, 2, 3, 4, 6, 8};

// The convolution that makes a task's input, if the task sees the very image that it makes.
std::optional<TaskId> feeding_convolution(const Builder::Shared& shared, TaskId reader) {
  const Value& value = shared.program.values[shared.program.tasks[reader].inputs[0].value];
  if (value.makers.empty() || !shared.convolutions.contains(value.makers[0])) return std::nullopt;
  const ImageSize& made = shared.convolutions.at(value.makers[0]).output;
  const ImageSize& seen = shared.convolutions.at(reader).input;
  const bool same = made.height == seen.height && made.width == seen.width && made.channels == seen.channels;
  return same && value.rows == made.height ? std::optional(value.makers[0]) : std::nullopt;
}

bool is_depthwise(const Builder::Shared& shared, TaskId task) {
  return std::holds_alternative<DepthwiseConv>(shared.graph.nodes[shared.program.tasks[task].nodes[0]].op);
}

// A block's stages take their weights as they are. That is too dear, if the flash that it gives up is much
// more than the rows that it spares.
bool undoes_coding(const Builder::Shared& shared, const std::vector<TaskId>& members,
                   const ConvLayer& second) {
  constexpr int64_t most_flash_for_ram = 2;
  int64_t saved_bytes = 0;
  for (const TaskId member : members) {
    const Kernel& kernel = shared.program.tasks[member].kernels[0];
    if (has_coded_weights(kernel)) saved_bytes += kernel.weights.size_bytes();
  }
  return saved_bytes >
         most_flash_for_ram * second.window.y.span() * second.input.width * second.input_pixel_bytes();
}

// `members` are the second layer and perhaps a third.
void offer_block(Builder::Shared& shared, std::vector<TaskId> members, const std::vector<Tiling>& tilings) {
  const std::optional<TaskId> first = feeding_convolution(shared, members[0]);
  if (!first || is_depthwise(shared, *first)) return;
  BlockLayer block{shared.convolutions.at(*first), shared.convolutions.at(members[0])};
  if (!can_fuse(block.first, block.second)) return;
  if (members.size() > 1) block.third = shared.convolutions.at(members[1]);
  members.insert(members.begin(), *first);
  if (undoes_coding(shared, members, block.second)) return;
  std::ranges::copy_if(tilings, std::back_inserter(block.tilings),
                       [&](Tiling tiling) { return can_tile(block.second, tiling); });

  Task task = shared.program.tasks[members.back()];
  task.nodes.clear();
  int64_t later_macs = -shared.program.tasks[*first].macs;
  for (const TaskId member : members) {
    task.nodes.push_back(shared.program.tasks[member].nodes[0]);
    later_macs += shared.program.tasks[member].macs;
  }
  const Operand source = shared.program.tasks[*first].inputs[0];
  Kernels kernels = shared.lookup.find(block);
  task.granule_rows = 1;
  task.state_bytes = 0;
  for (const Tiling tiling : block.tilings) {
    task.kernels.clear();
    for (Kernel& kernel : kernels) {
      if (kernel.tile_rows == tiling.rows && kernel.state_bytes == saved_bytes(block.second, tiling))
        task.kernels.push_back(std::move(kernel));
    }
    if (task.kernels.empty()) continue;
    task.inputs = {source};
    task.inputs[0].reach = [second = Sliding(block.second), tiling, reach = source.reach](Range rows) {
      const Range computed = first_layer_rows(second, tiling, rows);
      return computed.empty() ? computed : reach(computed);
    };
    task.recomputes = !tiling.saves_rows;
    task.macs = first_layer_macs(block, tiling) + later_macs;
    shared.add_task(task);
  }
}

}  // namespace

void offer_fusions(Builder::Shared& shared, bool recomputes) {
  std::vector<Tiling> tilings = {{1, true}};
  for (const int rows : recomputing_tile_heights) {
    if (recomputes) tilings.push_back({rows, false});
  }
  for (const auto& [task, layer] : shared.convolutions) {
    offer_block(shared, {task}, tilings);
    const std::optional<TaskId> second = feeding_convolution(shared, task);
    if (second && is_pointwise(layer) && !is_depthwise(shared, task))
      offer_block(shared, {*second, task}, tilings);
  }
}

void offer_remakes(Builder::Shared& shared) {
  Program& program = shared.program;
  IdVector<ValueId, std::vector<TaskId>> readers(program.values.size());
  for (const Value& value : program.values) {
    if (value.makers.empty()) continue;
    for (const Operand& input : program.tasks[value.makers[0]].inputs) {
      if (std::ranges::count(readers[input.value], value.makers[0]) == 0)
        readers[input.value].push_back(value.makers[0]);
    }
  }
  for (const ValueId id : readers.ids()) {
    if (readers[id].size() < 2 || program.values[id].makers.empty()) continue;
    Value twin = program.values[id];
    Task maker = program.tasks[twin.makers[0]];
    Task reader = program.tasks[readers[id].back()];
    if (maker.inputs.size() != 1 || maker.fold > 1 || twin.rows == 1) continue;
    twin.name += " (again)";
    twin.makers.clear();
    twin.serves = reader.output;
    maker.output = program.values.add(std::move(twin));
    for (Operand& input : reader.inputs) input.value = input.value == id ? maker.output : input.value;
    reader.recomputes = maker.recomputes = true;
    for (Task* task : {&maker, &reader})
      program.values[task->output].makers.push_back(program.tasks.add(std::move(*task)));
  }
}

}  // namespace snugc
