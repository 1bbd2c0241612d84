#include "compiler/sliding.h"

#include "hop/slide.h"

namespace snugc {
namespace {

// What a kept byte must save, in multiply-accumulates. At the last, only the input's rows are worth keeping.
constexpr std::array byte_prices = {1.0, 4.0, 10.0, 25.0, 60.0, 150.0, 400.0, 1e9};
constexpr int64_t most_time_percent = 150;  // of the fastest form's; those after it are slower still
constexpr int64_t most_kept_percent = 95;   // of the last form's, for another to be worth planning

int64_t kept_bytes(const Graph& graph) {
  int64_t bytes = 0;
  for (const State& state : graph.states) bytes += graph.tensors[state.before].size_bytes();
  return bytes;
}

int64_t ram_bytes(const Plan& plan) {
  int64_t bytes = 0;
  for (const MemoryId id : writable_memories(plan)) bytes += plan.memories[id].bytes;
  return bytes;
}

// Lower is better. Whoever asks for a hop wants time, so 1% of that is worth 4% of RAM.
double cost_of(const Plan& plan, bool wants_speed) {
  const auto cycles = static_cast<double>(total_cycles(plan));
  return wants_speed ? cycles : cycles * cycles * cycles * cycles * static_cast<double>(ram_bytes(plan));
}

// Most of the RAM is state, so a little more goes a long way for the rows at work.
void try_taller_bands(Compilation& result, CompileOptions options,
                      const std::function<bool(Compilation&)>& plan) {
  constexpr int64_t roomier_percent = 112;
  options.planning.budget_bytes = result.plan.memories[arena_memory].bytes * roomier_percent / 100;
  options.lowering.recompute = false;
  Compilation roomier = {std::move(options), result.imported, result.graph};
  if (plan(roomier) && cost_of(roomier.plan, false) < cost_of(result.plan, false))
    result = std::move(roomier);
}

}  // namespace

void choose_kept_rows(Compilation& result, const std::function<bool(Compilation&)>& plan) {
  const Compilation plain = result;
  const PlanOptions& options = plain.options.planning;
  const bool wants_speed = options.goal == PlanOptions::Goal::speed || options.budget_bytes;
  std::optional<int64_t> last_bytes, least_cycles;  // the second is of those that fit
  for (const double price : byte_prices) {
    Compilation form = {plain.options, plain.imported, slide_layers(plain.graph, price)};
    if (last_bytes && 100 * kept_bytes(form.graph) >= most_kept_percent * *last_bytes) continue;
    const bool is_first = !std::exchange(last_bytes, kept_bytes(form.graph));
    const bool fits = plan(form);
    const int64_t cycles = total_cycles(form.plan);
    if (least_cycles && 100 * cycles > most_time_percent * *least_cycles) break;
    const bool is_better = least_cycles
                               ? fits && cost_of(form.plan, wants_speed) < cost_of(result.plan, wants_speed)
                               : fits || is_first || ram_bytes(form.plan) < ram_bytes(result.plan);
    if (fits) least_cycles = std::min(cycles, least_cycles.value_or(cycles));
    if (is_better) result = std::move(form);
  }
  if (least_cycles && !wants_speed) try_taller_bands(result, plain.options, plan);
}

}  // namespace snugc
