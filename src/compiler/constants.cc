#include "compiler/constants.h"

#include <algorithm>
#include <map>

#include "ops/samples.h"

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
    *use.constant = values.with_words({use.constant->words().begin(), use.constant->words().end()});
  }
}

void share_among(const std::vector<Constant*>& alike) {
  constexpr size_t most_comparisons = 8;  // for each, which keeps the time linear
  std::map<std::vector<uint8_t>, std::vector<Constant>> by_sample;
  for (Constant* constant : alike) {
    const std::optional<std::vector<uint8_t>> sample = sample_of(*constant);
    if (!sample) continue;
    std::vector<Constant>& earlier = by_sample[*sample];
    const auto equal = std::ranges::find_if(earlier, [&](const Constant& other) {
      return std::ranges::equal(other.words(), constant->words()) &&
             (other.identity() == constant->identity() || have_equal_bytes(other, *constant));
    });
    if (equal != earlier.end()) {
      *constant = *equal;
    } else if (earlier.size() < most_comparisons) {
      earlier.push_back(*constant);
    }
  }
}

}  // namespace

void share_weights_of_one_origin(Program& program, const Plan& plan) {
  std::map<std::vector<const void*>, Constant> by_origin;
  for (const TaskId id : running_tasks(plan)) {
    if (program.tasks[id].receives_input()) continue;
    Kernel& kernel = program.tasks[id].kernels[plan.bindings[id].value().kernel];
    if (!kernel.weights_origin.empty())
      kernel.weights = by_origin.try_emplace(kernel.weights_origin, kernel.weights).first->second;
  }
}

void share_equal_constants(Program& program, const Plan& plan) {
  std::map<std::pair<int64_t, int64_t>, std::vector<Constant*>> by_size;
  for (const Use& use : uses_of(program, plan))
    by_size[{use.constant->size_bytes(), use.alignment_bytes}].push_back(use.constant);
  for (const auto& [size, alike] : by_size) {
    if (alike.size() > 1) share_among(alike);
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
