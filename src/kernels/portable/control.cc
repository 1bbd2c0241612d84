// Branches, loops and scans. Each graph within one has become a function already, whose arena is this
// kernel's scratch.
#include <algorithm>
#include <array>

#include "base/text.h"
#include "kernels/portable/portable.h"
#include "ops/turns.h"

namespace snugc::portable {
namespace {

// The kernel's own function, which calls the others.
SourceRef driver_source(const Node& node, const std::string& kind, const std::string& body,
                        std::span<const Kernel> functions) {
  const std::string name = fmt::format("{}_{}{}", functions[0].function, kind, index_of(node.origins.at(0)));
  const std::string head = fmt::format("void {0}(const {0}_params *params, const snug_call *call)", name);
  const auto* scan = std::get_if<ScanLoop>(&node.op);
  const size_t memories =
      2 + node.inputs.size() + node.outputs.size() + (scan != nullptr ? scan->carried : 0);
  Source source{
      .name = name,
      .declarations = fmt::format("typedef struct {{\n  int unused;\n}} {}_params;\n{};\n", name, head),
      .definitions = fmt::format("{} {{\n  (void)params;\n{}}}\n", head, body),
      .structs = {{name + "_params", {"int32_t"}}},
      .local_types = std::vector<std::string>(memories, "size_t")};
  for (const Kernel& function : functions) source.callees.push_back(function.source);
  return std::make_shared<const Source>(std::move(source));
}

// The two functions of a node, and their constants end to end.
struct Pair {
  const Node& node;
  const std::array<Kernel, 2>& functions;
  int64_t second_weights_bytes =
      round_up(functions[0].weights.size_bytes(), functions[1].weights_alignment_bytes);

  std::string call(int index) const {
    return fmt::format("{}(call, memories, {})", functions[index].function, index * second_weights_bytes);
  }

  Kernel kernel(const std::string& kind, const std::string& body, int64_t own_scratch_bytes,
                int64_t cycles) const {
    const std::vector<uint8_t> padding(second_weights_bytes - functions[0].weights.size_bytes());
    std::vector<WeightPart> parts = functions[0].weight_parts;
    for (const WeightPart& part : functions[1].weight_parts)
      parts.emplace_back(part).offset_bytes += second_weights_bytes;
    const SourceRef source = driver_source(node, kind, body, functions);
    return {
        .name = kind,
        .function = source->name,
        .parameters = {{"unused", 0}},
        .source = source,
        .weights = joined_constant({functions[0].weights, owned_constant(padding), functions[1].weights}),
        .scratch_bytes = own_scratch_bytes + std::max(functions[0].scratch_bytes, functions[1].scratch_bytes),
        .work = [cycles](CallShape) { return Work{.cycles = cycles}; },
        .weights_alignment_bytes =
            std::max(functions[0].weights_alignment_bytes, functions[1].weights_alignment_bytes),
        .weight_parts = std::move(parts)};
  }

  int64_t cycles(int index) const { return functions[index].work({}).cycles; }
};

std::string input_address(int64_t index, std::string_view row = "0") {
  return fmt::format("(const uint8_t *)snug_row(call, {}, {})", index, row);
}

// A function's memories are its arena, its constants, its inputs and its outputs.
std::string memory_list(const std::string& arena, const std::vector<std::string>& ports) {
  return fmt::format("  const uint8_t *memories[] = {{\n      {},\n      NULL,\n      {}}};\n", arena,
                     join(ports, ",\n      "));
}

Kernel branch_kernel(const Pair& pair, const std::vector<int64_t>& offsets) {
  std::vector<std::string> ports;
  for (int64_t index = 1; index < std::ssize(pair.node.inputs); ++index)
    ports.push_back(input_address(index));
  for (size_t index = 0; index + 1 < offsets.size(); ++index)
    ports.push_back(fmt::format("(const uint8_t *)call->output + {}", offsets[index]));
  const std::string body =
      memory_list("call->scratch", ports) +
      fmt::format("  if (*snug_row(call, 0, 0)) {{\n    {};\n  }} else {{\n    {};\n  }}\n", pair.call(0),
                  pair.call(1));
  return pair.kernel("if", body, 0, std::max(pair.cycles(0), pair.cycles(1)));
}

// The output holds the current values. The body writes the next ones to scratch, as the condition does its
// answer.
Kernel loop_kernel(const Operation& operation, const Pair& pair, const std::vector<int64_t>& offsets) {
  const int64_t carried = std::ssize(pair.node.outputs);
  std::vector<std::string> ports;
  std::string start, advance;
  ports.reserve(std::ssize(pair.node.inputs));
  for (int index = 0; index < std::ssize(pair.node.inputs); ++index)
    ports.push_back(index < carried ? fmt::format("now + {}", offsets[index]) : input_address(index));
  for (int index = 0; index < carried; ++index) {
    const int64_t bytes = operation.input(index).size_bytes();
    ports.push_back(fmt::format("next + {}", offsets[index]));
    append(start, "  memcpy(now + {}, snug_row(call, {}, 0), {});\n", offsets[index], index, bytes);
    append(advance, "    memcpy(now + {0}, next + {0}, {1});\n", offsets[index], bytes);
  }
  const std::string body = fmt::format(R"(  uint8_t *const now = call->output, *const next = call->scratch;
{}{}  while ({} == 0 && next[0] && {} == 0) {{
{}  }}
)",
                                       memory_list(fmt::format("next + {}", offsets.back()), ports), start,
                                       pair.call(0), pair.call(1), advance);
  const int64_t cycles = pair.cycles(0) + over_turns(operation.op<While>(), pair.cycles(0) + pair.cycles(1));
  return pair.kernel("while", body, offsets.back(), cycles);
}

}  // namespace

Kernels kernels_for(const ControlLayer& layer, const KernelLookup& /*lookup*/) {
  const Pair pair{*layer.operation.node, layer.functions};
  if (std::holds_alternative<If>(pair.node.op)) return {branch_kernel(pair, layer.output_offsets_bytes)};
  return {loop_kernel(layer.operation, pair, layer.output_offsets_bytes)};
}

// The state holds the carried values, and the body writes the next ones to scratch.
Kernels kernels_for(const ScanLayer& layer, const KernelLookup& lookup) {
  const Operation& operation = layer.operation;
  const auto& op = operation.op<ScanLoop>();
  std::vector<std::string> ports, results;
  std::string start;
  int64_t state_bytes = 0;
  for (int index = 0; index < op.carried; ++index) {
    const int64_t bytes = operation.input(index).size_bytes();
    ports.push_back(fmt::format("(const uint8_t *)call->state + {}", state_bytes));
    results.push_back(fmt::format("next + {}", state_bytes));
    append(start,
           "  if (call->first_row == 0) memcpy((uint8_t *)call->state + {}, snug_row(call, {}, 0), {});\n",
           state_bytes, index, bytes);
    state_bytes += round_up(bytes, word_bytes);
  }
  for (int index = op.carried; index < operation.inputs(); ++index)
    ports.push_back(input_address(index, index < op.carried + op.sequences ? "row" : "0"));
  ports.insert(ports.end(), results.begin(), results.end());
  const std::vector<int64_t>& offsets = layer.output_offsets_bytes;
  for (size_t index = 0; index + 1 < offsets.size(); ++index)
    ports.push_back(fmt::format("out + {}", offsets[index]));
  const int64_t row_bytes = offsets.size() > 2 ? offsets.back() : operation.output().size_bytes() / op.steps;

  const std::string body = fmt::format(
      R"(  uint8_t *const next = call->scratch, *out = call->output;
{}  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++, out += {}) {{
  {}  if ({}(call, memories, 0) != 0) return;
{}  }}
)",
      start, row_bytes, replace_all(memory_list(fmt::format("next + {}", state_bytes), ports), "\n", "\n  "),
      layer.body.function,
      state_bytes > 0 ? fmt::format("    memcpy(call->state, next, {});\n", state_bytes) : "");
  Kernel kernel = layer.body;
  kernel.name = "scan";
  kernel.source = driver_source(*operation.node, kernel.name, body, {&layer.body, 1});
  kernel.function = kernel.source->name;
  kernel.parameters = {{"unused", 0}};
  kernel.scratch_bytes += state_bytes;
  kernel.state_bytes = state_bytes;
  kernel.work =
      work_by_rows(layer.body.work({}) + lookup.copy_work(state_bytes) + Work{10 * std::ssize(ports)});
  return {kernel};
}

}  // namespace snugc::portable
