#include "compiler/constants.h"

#include <algorithm>
#include <map>

#include "base/error.h"

namespace snugc {
namespace {

struct Use {
  Constant* constant;
  int64_t alignment_bytes = word_bytes;
};

std::vector<Use> uses_of(Program& program, const Plan& plan) {
  std::vector<Use> uses;
  for (const TaskId id : running_tasks(plan)) {
    if (program.tasks[id].receives_input()) continue;
    Kernel& kernel = program.tasks[id].kernels[plan.bindings[id].value().kernel];
    uses.push_back({&kernel.weights, kernel.weights_alignment_bytes});
  }
  for (const ValueId id : program.values.ids()) {
    if (std::optional<Constant>& constant = program.values[id].constant; constant && plan.storage[id])
      uses.push_back({&*constant});
  }
  for (ProgramState& state : program.states) uses.push_back({&state.initial});
  std::erase_if(uses, [](const Use& use) { return use.constant->empty(); });
  return uses;
}

void materialize(const std::vector<Use>& uses) {
  std::map<const void*, std::pair<Constant, Constant>>
      made;  // holds each recipe, so that its address stays its own
  for (const Use& use : uses) {
    auto& [recipe, values] = made[use.constant->identity()];
    if (values.empty()) values = owned_constant((recipe = *use.constant).all_bytes());
    *use.constant = values;
  }
}

// Of the first and the last bytes: a layer's start may be biases of zero.
std::vector<uint8_t> sample_of(const Constant& constant) {
  constexpr int64_t most_bytes = 256;
  const int64_t bytes = std::min(most_bytes, constant.size_bytes());
  return joined_constant(
             {part_of(constant, 0, bytes), part_of(constant, constant.size_bytes() - bytes, bytes)})
      .elements<uint8_t>();
}

void share_among(const std::vector<Constant*>& alike) {
  constexpr size_t most_comparisons = 8;  // for each, which keeps the time linear
  std::map<std::vector<uint8_t>, std::vector<Constant>> by_sample;
  for (Constant* constant : alike) {
    std::vector<Constant>& earlier = by_sample[sample_of(*constant)];
    const auto equal = std::ranges::find_if(earlier, [&](const Constant& other) {
      return other.identity() == constant->identity() || have_equal_bytes(other, *constant);
    });
    if (equal != earlier.end()) {
      *constant = *equal;
    } else if (earlier.size() < most_comparisons) {
      earlier.push_back(*constant);
    }
  }
}

}  // namespace

void share_equal_constants(Program& program, const Plan& plan) {
  std::map<std::pair<int64_t, int64_t>, std::vector<Constant*>> by_size;
  for (const Use& use : uses_of(program, plan))
    by_size[{use.constant->size_bytes(), use.alignment_bytes}].push_back(use.constant);
  for (const auto& [size, alike] : by_size) {
    try {
      if (alike.size() > 1) share_among(alike);
    } catch (const Error& error) {
      // A model whose weights cannot be read can still be analysed. Writing it reports the fault.
      if (error.fault() != Fault::invalid) throw;
    }
  }
}

void materialize(Graph& graph) {
  std::vector<Use> uses;
  for (const Node& node : graph.nodes) {
    for (const TensorId id : node.inputs) {
      if (std::optional<Constant>& constant = graph.tensors[id].constant) uses.push_back({&*constant});
    }
  }
  materialize(uses);
}

void materialize(Program& program, const Plan& plan) { materialize(uses_of(program, plan)); }

}  // namespace snugc
