#include "visual/layout.h"

#include <algorithm>
#include <set>

namespace snugc {

std::vector<int> operators_of(const Module& module, const Task& task) {
  std::set<int> operators;
  for (const NodeId node : task.nodes) {
    for (const NodeId origin : module.graph.nodes[node].origins) operators.insert(index_of(origin));
  }
  return {operators.begin(), operators.end()};
}

std::vector<BufferPiece> buffer_pieces(const Module& module) {
  const Plan& plan = module.plan;
  std::vector<const Step*> step_at = {nullptr};
  for (const Cascade& cascade : plan.cascades) {
    for (const Step& step : cascade.steps) step_at.push_back(&step);
  }
  std::vector<BufferPiece> pieces;
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.times.empty() || buffer.bytes == 0) continue;
    const auto add = [&](int64_t offset_bytes, int64_t bytes) {
      pieces.push_back({&buffer, buffer.memory, offset_bytes, bytes});
    };
    if (buffer.kind == Buffer::Kind::scratch) {
      add(step_at.at(buffer.times.first)->scratch_offset_bytes, buffer.bytes);
    } else if (buffer.kind == Buffer::Kind::state) {
      add(plan.bindings[step_at.at(buffer.times.first)->task].value().state_offset_bytes, buffer.bytes);
    } else if (buffer.kind == Buffer::Kind::weights) {
      const auto brings = [&](const Copy& copy) {
        return module.program.tasks[copy.task].output == buffer.value;
      };
      add(std::ranges::find_if(plan.copies, brings)->offset_bytes, buffer.bytes);
    } else {
      const Value& value = module.program.values[buffer.value];
      const Storage& storage = plan.storage[buffer.value].value();
      const int64_t band = storage.banding.band_of(buffer.rows.first);
      const int64_t planes = value.contiguous ? value.planes : 1;
      const int64_t skipped_bytes =
          (buffer.rows.first - storage.banding.rows_of(band).first) * value.row_bytes;
      for (int64_t plane = 0; plane < planes; ++plane) {
        add(storage.band_offsets_bytes.at(band) + (skipped_bytes + plane * value.size_bytes()) / planes,
            buffer.bytes / planes);
      }
    }
  }
  return pieces;
}

}  // namespace snugc
