#include "planner/constants.h"

#include <algorithm>
#include <map>

namespace snugc {

void place_constants(const Program& program, Plan& plan, FileLayout file) {
  std::map<const void*, int64_t> offsets_bytes;
  Memory& memory = plan.memories[constant_memory];
  memory.bytes = file.head_bytes;
  plan.constants.clear();
  const auto place = [&](const std::string& name, const Constant& content,
                         int64_t alignment_bytes = word_bytes,
                         const std::vector<WeightPart>& parts = {}) -> int64_t {
    if (content.empty()) return 0;
    const auto [entry, is_new] =
        offsets_bytes.try_emplace(content.identity(), round_up(memory.bytes, alignment_bytes));
    if (is_new) {
      plan.constants.push_back({name, content, entry->second, parts});
      memory.bytes = entry->second + content.size_bytes();
      memory.alignment_bytes = std::max(memory.alignment_bytes, alignment_bytes);
      if (file.has_both_byte_orders && !content.words().empty()) {
        const int64_t twin_bytes = round_up(memory.bytes, alignment_bytes);
        plan.constants.back().big_endian_offset_bytes = twin_bytes;
        plan.constants.push_back({name + " (big-endian)", big_endian(content), twin_bytes});
        memory.bytes = twin_bytes + content.size_bytes();
      }
    }
    return entry->second;
  };
  // The most aligned come first, which leaves the fewest gaps.
  std::vector<TaskId> tasks = running_tasks(plan);
  std::erase_if(tasks, [&](TaskId task) { return program.tasks[task].receives_input(); });
  std::ranges::stable_sort(
      tasks, {}, [&](TaskId task) { return -kernel_of(program, plan, task)->weights_alignment_bytes; });
  for (const TaskId task : tasks) {
    const Kernel& kernel = *kernel_of(program, plan, task);
    plan.bindings[task].value().weights_offset_bytes =
        place(program.tasks[task].name, kernel.weights, kernel.weights_alignment_bytes, kernel.weight_parts);
  }
  const IdVector<ValueId, Alignment> alignments = alignments_of(program, plan);
  for (const ValueId id : program.values.ids()) {
    const Value& value = program.values[id];
    if (std::optional<Storage>& storage = plan.storage[id]; value.constant && storage)
      storage->band_offsets_bytes = {place(value.name, *value.constant, alignments[id].row_bytes)};
  }
  for (const ProgramState& state : program.states) {
    if (!state.fill) place(program.values[state.before].name, state.initial);
  }
  if (file.tail_bytes > 0) memory.bytes = round_up(memory.bytes, word_bytes) + file.tail_bytes;
}

}  // namespace snugc
