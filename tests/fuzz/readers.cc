#include "fuzz/readers.h"

#include <algorithm>
#include <array>

#include "alloc/csv.h"
#include "base/error.h"
#include "base/text.h"
#include "compiler/compiler.h"
#include "explore/describe.h"
#include "explore/locality.h"
#include "explore/overrides.h"
#include "import/import.h"
#include "ops/interpreter.h"
#include "run/npy.h"
#include "target/target_file.h"

namespace snugc {
namespace {

// In an allocation of its own, so that a read past its end is seen.
SharedBytes copy_of(std::string_view input) {
  const auto bytes = std::make_shared<const Bytes>(input.begin(), input.end());
  return {*bytes, bytes};
}

// A valid model may take hours to run, and a loop may never end.
bool is_quick(const Graph& graph) {
  constexpr int64_t most_bytes = 1 << 15, most_work = 1 << 16;
  int64_t bytes = 0, work = 0;
  for (const Node& node : graph.nodes) {
    if (is_one_of<While, Custom>(node.op)) return false;
    if (const auto* scan = std::get_if<ScanLoop>(&node.op); scan != nullptr && scan->steps > 64) return false;
    if (!std::ranges::all_of(subgraphs_of(node.op), [](const Graph* inner) { return is_quick(*inner); }))
      return false;
    for (const std::vector<TensorId>& tensors : {node.inputs, node.outputs}) {
      for (const TensorId id : tensors) bytes += graph.tensors[id].size_bytes();
    }
    work += count_work(graph, node);
  }
  for (const std::vector<TensorId>& ports : {graph.inputs, graph.outputs}) {
    for (const TensorId id : ports) bytes += graph.tensors[id].size_bytes();
  }
  for (const State& state : graph.states) bytes += state.initial.size_bytes();
  return bytes <= most_bytes && work <= most_work;
}

void read_model(std::string_view input) {
  constexpr int64_t most_rows = 1 << 16;
  const size_t choice = std::hash<std::string_view>()(input);
  const Graph graph = import_model(copy_of(input), "model", {.custom_ops = choice % 2 == 0});
  // What follows takes far longer than reading, so only some inputs go on.
  if (choice % 11 != 0 || !is_quick(graph)) return;
  std::vector<Bytes> inputs;
  inputs.reserve(graph.inputs.size());
  for (const TensorId id : graph.inputs) inputs.emplace_back(graph.tensors[id].size_bytes(), 1);
  interpret(graph, inputs);
  if (choice % 7 > 1) return;

  CompileOptions options;
  options.target = find_target(std::array{"portable", "cortex-m4", "cortex-m55"}[choice % 3]);
  options.lowering.stream_inputs = choice % 5 == 0;
  options.planning.cascades = false;
  options.planning.band_rows = most_rows;
  const Compilation compilation = compile(graph, options);
  for (const GeneratedFile& file : emit_c(compilation.module())) text_of(file);
}

void read_npy(std::string_view input) { parse_npy(copy_of(input).bytes); }

void read_target(std::string_view input) { read_yaml_target(input); }

void read_ini(std::string_view input) {
  for (const char* mode : {"Shared_Sram", "Dedicated_Sram", "Sram_Only"}) read_vela_target(input, "", mode);
}

// Takes all before the separator off the front.
std::string_view take_part(std::string_view& input, std::string_view separator) {
  const std::string_view part = input.substr(0, input.find(separator));
  input.remove_prefix(std::min(part.size() + separator.size(), input.size()));
  return part;
}

// Hardware, a workload, a mapping and an override, with a line of dashes between them.
void read_zigzag(std::string_view input) {
  constexpr std::string_view dashes = "\n---\n";
  estimate::Hardware hardware = estimate::read_hardware(parse_yaml(take_part(input, dashes)));
  estimate::Workload workload = estimate::read_workload(parse_yaml(take_part(input, dashes)));
  const Yaml mapping = parse_yaml(take_part(input, dashes));
  if (!input.empty()) hardware = with_overrides(hardware, {parse_override(take_part(input, "\n"))});
  const ExploreOptions options{.zigzag_compatible = input.size() % 2 == 1, .lpf_limit = 2, .threads = 1};
  apply_mapping(workload, hardware, &mapping, options.zigzag_compatible);
  if (std::ranges::any_of(workload.layers,
                          [](const estimate::Layer& layer) { return layer.nest.macs() > 1 << 22; }))
    return;
  const estimate::Network network{hardware, workload, options.zigzag_compatible};
  Exploration exploration;
  describe(network, arrange(network, options), exploration);
  to_json(exploration);
}

void read_buffers(std::string_view input) {
  const std::vector<alloc::Buffer> buffers = alloc::read_csv(input);
  const alloc::Solution solution = alloc::solve_and_check(alloc::to_groups(buffers), {.effort_steps = 2'000});
  alloc::write_csv(buffers, solution.offsets_bytes);
}

void read_size_or_shape(std::string_view input) {
  const SharedBytes bytes = copy_of(input);
  if (input.find('=') == std::string_view::npos)
    return invariant(parse_size_bytes(as_text(bytes.bytes)) >= 0, "a size is not negative");
  ImportOptions options;
  add_constant(options, as_text(bytes.bytes));
  const Tensor list{.type = static_cast<DType>(input.size() % 7), .shape = {3}};
  if (input.starts_with("constant"))
    return invariant(given_constant(options, options.constants.begin()->first, list).value().size_bytes() ==
                         list.size_bytes(),
                     "a constant has its input's size");
  add_shape(options, as_text(bytes.bytes));
  invariant(std::ranges::min(options.shapes.begin()->second) > 0, "an axis is not empty");
}

constexpr std::array<Reader, 8> readers = {{{"tflite", read_model},
                                            {"onnx", read_model},
                                            {"npy", read_npy},
                                            {"target", read_target},
                                            {"ini", read_ini},
                                            {"zigzag", read_zigzag},
                                            {"csv", read_buffers},
                                            {"flags", read_size_or_shape}}};

}  // namespace

std::span<const Reader> all_readers() { return readers; }

bool feed(const Reader& reader, std::string_view input) {
  try {
    reader.read(input);
    return true;
  } catch (const Error& error) {
    if (error.fault() == Fault::internal) throw;
    // No byte of the input may reach a terminal as a control.
    const std::string message = replace_all(error.what(), "\n", " ");
    invariant(printable(message) == message, "a message is printable");
    return false;
  }
}

}  // namespace snugc
