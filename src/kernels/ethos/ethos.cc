#include "kernels/ethos/ethos.h"

#include "kernels/ethos/parts.h"

namespace snugc::ethos {

std::vector<Stretch> stretches_of(Range rows, const std::function<int64_t(int64_t row)>& position,
                                  const std::function<bool(int64_t step)>& allows) {
  std::vector<Stretch> stretches;
  for (int64_t row = rows.first; row < rows.end; ++row) {
    const int64_t at = position(row);
    if (!stretches.empty()) {
      Stretch& last = stretches.back();
      if (last.rows.size() == 1 && allows(at - last.position)) last.step = at - last.position;
      if (allows(last.step) && at == last.position + last.rows.size() * last.step) {
        ++last.rows.end;
        continue;
      }
    }
    stretches.push_back({{row, row + 1}, at});
  }
  return stretches;
}

Answer translate(const Layer& layer) {
  Answer answer = std::visit(
      [](const auto& chosen) {
        if constexpr (requires { answer_for(chosen); }) {
          return answer_for(chosen);
        } else {
          return refusal();
        }
      },
      layer);
  if (!answer.job.operations) return answer;
  for (const Operation& op : answer.job.operations({0, 1})) {
    const Extent input = op.input_shape();
    if (op.kind != Operation::Kind::transfer &&
        std::max({op.shape.height, op.shape.width, op.shape.depth, input.width, input.depth}) > most_extent)
      return refusal(fmt::format("an axis is longer than {}", with_commas(most_extent)));
  }
  return answer;
}

Kernel kernel_of(Answer answer) {
  Kernel kernel{.name = "ethos-u " + answer.name, .scratch_bytes = answer.job.scratch_bytes};
  kernel.weights_alignment_bytes = alignment_bytes;
  kernel.alignment = {alignment_bytes, alignment_bytes, alignment_bytes};
  kernel.job = std::make_shared<const Job>(std::move(answer.job));
  return kernel;
}

Kernel transfer_kernel(int64_t row_bytes) {
  const auto operations = [row_bytes](Range rows) -> std::vector<Operation> {
    return {{Operation::Kind::transfer,
             {rows.size(), 1, row_bytes},
             input_map(0, rows.first * row_bytes, row_bytes, row_bytes),
             output_map(rows.first * row_bytes, row_bytes, row_bytes)}};
  };
  return kernel_of({"transfer", {operations}});
}

}  // namespace snugc::ethos
