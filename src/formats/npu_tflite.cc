// A model for TensorFlow Lite Micro's `ethos-u` operator, in place of Vela's.
#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "compiler/output.h"
#include "formats/formats.h"
#include "import/tflite/npu_model.h"
#include "ops/rewrite.h"

namespace snugc {
namespace {

using Operation = tflite::NpuModel::Operation;

constexpr const char* remedy = "The default format, C, has no such limit.";

// What the report said of each operator that TFLM is to run, by its result.
using LeftToTflm = std::map<TensorId, OperatorReport>;

// Returns whether the graph has changed.
bool leave_cpu_operators(Graph& graph, const Report& report, const SharedBytes& source, LeftToTflm& left) {
  const size_t earlier = left.size();
  std::string refused;
  for (const NodeId id : graph.nodes.ids()) {
    const OperatorReport& op = report.operators[index_of(id)];
    if (op.why_not_npu.empty() || left.contains(graph.nodes[id].outputs[0])) continue;
    if (const std::optional<TensorId> result = tflite::leave_to_tflm(source, graph, id)) {
      left.emplace(*result, op);
    } else {
      append(refused, "  operator {}, {} '{}': {}\n", index_of(id), op.type, printable(op.name),
             op.why_not_npu);
    }
  }
  if (!refused.empty()) {
    fail(Fault::unsupported,
         "the NPU cannot run these operators, and --format tflite can leave to TensorFlow Lite Micro only "
         "those of a "
         "TFLite model that have one result\n{}{}",
         refused, remedy);
  }
  drop_unused_nodes(graph);
  for (const NodeId id : graph.nodes.ids()) graph.nodes[id].origins = {id};
  return left.size() > earlier;
}

// TFLM must see a producer for each tensor that it reads, although most of them are only names for part of
// the scratch.
class Sequencer {
 public:
  explicit Sequencer(const Compilation& model)
      : compiled_(model),
        model_{model.imported, model.graph, IdVector<TensorId, int64_t>(model.graph.tensors.size())} {}

  tflite::NpuModel sequence() && {
    const Program& program = compiled_.program;
    const Plan& plan = compiled_.plan;
    for (const Port& port : program.inputs) name(port.value, port.tensor);
    const Constant image = constants_image(plan);
    const std::vector<const Step*> steps = all_steps(plan);
    for (int64_t index = 0; index < std::ssize(steps); ++index) {
      const auto payload =
          std::ranges::find(plan.payloads, index, [](const Payload& each) { return each.steps.first; });
      if (payload != plan.payloads.end())
        model_.operations.push_back(
            {.payload = image.elements<uint8_t>(payload->bytes.first, payload->bytes.size())});
      const Task& task = program.tasks[steps[index]->task];
      task.runs_on_npu() ? add_npu_step(task) : add_cpu_step(task);
    }
    for (const Port& port : program.outputs) provide(port.value, port.tensor);

    const bool is_dedicated = writable_memories(plan).size() > 1;
    model_.constants = image.elements<uint8_t>(0, plan.payloads.at(0).bytes.first);
    if (model_.constants.empty()) model_.constants.resize(word_bytes);
    model_.arena_bytes = plan.memories[is_dedicated ? far_memory : arena_memory].bytes;
    model_.fast_bytes = is_dedicated ? plan.memories[arena_memory].bytes : 0;
    return std::move(model_);
  }

 private:
  void name(ValueId value, TensorId tensor) {
    model_.offsets_bytes[tensor] = compiled_.plan.storage[value].value().band_offsets_bytes.at(0);
    names_[value].push_back(tensor);
  }

  void provide(ValueId value, TensorId tensor) {
    if (std::ranges::count(names_[value], tensor) > 0) return;
    if (const auto maker = makers_.find(value); maker != makers_.end()) {
      model_.operations[maker->second].outputs.push_back(tensor);
    } else if (!compiled_.program.values[value].constant) {
      model_.operations.push_back({Operation::Kind::reshape, {names_[value].at(0)}, {tensor}});
    }
    name(value, tensor);
  }

  void add_npu_step(const Task& task) {
    std::vector<TensorId>& inputs = model_.operations.back().inputs;
    for (const Operand& input : task.inputs) {
      const std::vector<TensorId>& names = names_[input.value];
      if (!names.empty() && !compiled_.program.values[input.value].constant &&
          std::ranges::count(inputs, names[0]) == 0)
        inputs.push_back(names[0]);
    }
    makers_[task.output] = model_.operations.size() - 1;
  }

  void add_cpu_step(const Task& task) {
    const Node& node = compiled_.graph.nodes[task.nodes.at(0)];
    for (size_t index = 0; index < node.inputs.size(); ++index)
      provide(task.inputs.at(index).value, node.inputs[index]);
    name(task.output, node.outputs[0]);
    model_.operations.push_back({Operation::Kind::copied, node.inputs, node.outputs});
  }

  const Compilation& compiled_;
  tflite::NpuModel model_;
  std::map<ValueId, std::vector<TensorId>> names_;
  std::map<ValueId, size_t> makers_;  // the NPU's last call for each
};

}  // namespace

Report write_npu_tflite(Graph graph, const SharedBytes& source, CompileOptions options,
                        const std::filesystem::path& directory, const StageObserver& observe) {
  if (options.lowering.stream_inputs || options.lowering.stream_outputs)
    fail(Fault::invalid, "TensorFlow Lite Micro has no way to stream an input or an output");
  if (!graph.states.empty())
    fail(Fault::unsupported, "the model has state, which --format tflite cannot keep. {}", remedy);
  options.lowering.cpu_is_tflm = true;
  // Any plan tells which operators the NPU takes.
  CompileOptions quick = options;
  quick.planning = {.goal = PlanOptions::Goal::speed, .cascades = false};
  for (MemorySpec& memory : quick.target.hierarchy.memories) memory.size_bytes.reset();
  LeftToTflm left;
  while (leave_cpu_operators(graph, report_of(compile(graph, quick)), source, left)) {
  }

  const Compilation model = compile(std::move(graph), options, observe);
  if (model.plan.payloads.empty())
    fail(Fault::unsupported, "the NPU can run no operator of the model; compile it without --npu");
  Report report = report_of(model);
  for (const NodeId id : model.imported.nodes.ids()) {
    const auto earlier = left.find(model.imported.nodes[id].outputs[0]);
    if (earlier == left.end()) continue;
    OperatorReport& op = report.operators[index_of(id)];
    op.type = earlier->second.type;
    op.kernel = "TensorFlow Lite Micro";
    op.why_not_npu = earlier->second.why_not_npu;
  }
  if (!left.empty())
    report.notes.emplace_back(
        "TensorFlow Lite Micro runs the CPU's operators. Their time and scratch are not in these figures.");

  const std::string file = tflite::to_file(Sequencer(model).sequence(), source);
  report.files = {options.name + ".tflite"};
  report.flash_bytes = std::ssize(file);
  report.footprint = {.table_bytes = report.flash_bytes - model.plan.memories[constant_memory].bytes};
  replace_generated_files(directory, {text_file(report.files[0], file)}, to_json(report),
                          model.imported.files);
  return report;
}

}  // namespace snugc
