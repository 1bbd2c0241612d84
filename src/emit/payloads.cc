#include "emit/payloads.h"

#include "base/text.h"
#include "ethos/routine.h"
#include "ethos/stream.h"

namespace snugc {
namespace {

using ethos::Address;
using ethos::Region;

class Encoder {
 public:
  Encoder(const Program& program, const Plan& plan) : program_(program), plan_(plan), stream_(*program.npu) {}

  // A copy for a later step starts behind this step's first operation, which so need not wait for it.
  void add(const Step& step, int64_t index) {
    start_copies(index, true);
    const bool is_copied = plan_.bindings[step.task].value().copy.has_value();
    bool is_first = true;
    for (const ethos::Operation& op :
         kernel_of(program_, plan_, step.task)->routine->operations(step.rows, is_copied)) {
      stream_.run(
          op, [&](const ethos::Map& map, int64_t offset_bytes) { return locate(step, map, offset_bytes); });
      if (std::exchange(is_first, false)) start_copies(index, false);
    }
  }

  ethos::Stream& stream() { return stream_; }

 private:
  Address address_of(MemoryId memory, int64_t offset_bytes) const {
    const bool is_fast = memory == arena_memory && program_.npu->has_far_arena();
    return {memory == constant_memory ? Region::constants
            : is_fast                 ? Region::fast
                                      : Region::arena,
            offset_bytes};
  }

  Address address_in(ValueId id, int64_t offset_bytes) const {
    const Storage& storage = plan_.storage[id].value();
    const int64_t row_bytes = program_.values[id].row_bytes,
                  band = storage.banding.band_of(offset_bytes / row_bytes);
    return address_of(storage.memory, storage.band_offsets_bytes.at(band) + offset_bytes -
                                          storage.banding.rows_of(band).first * row_bytes);
  }

  Address locate(const Step& step, const ethos::Map& map, int64_t offset_bytes) const {
    using Place = ethos::Map::Place;
    const Task& task = program_.tasks[step.task];
    const Binding& binding = plan_.bindings[step.task].value();
    if (map.place == Place::input) return address_in(task.inputs.at(map.input).value, offset_bytes);
    if (map.place == Place::output) return address_in(task.output, offset_bytes);
    if (map.place == Place::scratch)
      return address_of(binding.work_memory, step.scratch_offset_bytes + offset_bytes);
    return binding.copy ? address_of(arena_memory, plan_.copies[*binding.copy].offset_bytes + offset_bytes)
                        : address_of(constant_memory, binding.weights_offset_bytes + offset_bytes);
  }

  void start_copies(int64_t index, bool is_due) {
    for (const Copy& copy : plan_.copies) {
      if (copy.start_step != index || (copy.wait_step == index) != is_due) continue;
      stream_.copy(address_of(constant_memory, plan_.bindings[copy.task].value().weights_offset_bytes),
                   address_of(arena_memory, copy.offset_bytes),
                   kernel_of(program_, plan_, copy.task)->weights.size_bytes());
    }
  }

  const Program& program_;
  const Plan& plan_;
  ethos::Stream stream_;
};

}  // namespace

void add_payloads(const Program& program, Plan& plan) {
  const std::vector<const Step*> steps = all_steps(plan);
  const auto is_on_npu = [&](int64_t index) {
    return index < std::ssize(steps) && program.tasks[steps[index]->task].runs_on_npu();
  };
  Memory& memory = plan.memories[constant_memory];
  for (int64_t index = 0; index < std::ssize(steps); ++index) {
    if (!is_on_npu(index)) continue;
    Encoder encoder(program, plan);
    const int64_t first = index;
    for (; is_on_npu(index); ++index) encoder.add(*steps[index], index);
    const bool has_untried_tiles = encoder.stream().has_untried_tiles();
    const Constant commands = owned_constant(std::move(encoder.stream()).payload());
    const int64_t offset_bytes = round_up(memory.bytes, ethos::alignment_bytes);
    memory.bytes = offset_bytes + commands.size_bytes();
    plan.constants.push_back(
        {fmt::format("commands for the NPU, call {}", plan.payloads.size()), commands, offset_bytes});
    plan.payloads.push_back({{first, index}, {offset_bytes, memory.bytes}, has_untried_tiles});
  }
}

}  // namespace snugc
