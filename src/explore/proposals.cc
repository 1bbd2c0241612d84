#include "explore/proposals.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "planner/hierarchy.h"

namespace snugc::estimate {
namespace {

// Of each memory. The rest is for the tiles of tensors that live farther away.
constexpr double resident_share = 0.97;
constexpr uint64_t rooms_per_doubling = 8;
// A whole network comes to about this in the planner's units, which are whole numbers.
constexpr double planner_total = 1e11;
constexpr double unlimited_bits = 1e18;
constexpr double hopeless_cost = 1e13;

// What turns energy and latency into the planner's one figure.
struct Exchange {
  double per_pj = 0;
  double per_cycle = 0;
};

// From what the layers cost one by one, with all the room that they could use.
Exchange exchange_for(const Network& network, Objective objective, int near, Mapper& oracle) {
  constexpr double minor_share = 0.01;
  std::vector<Mapper::Request> requests;
  for (const Layer& layer : network.workload.layers) {
    if (layer.is_free) continue;
    requests.emplace_back(layer.nest, whole_site(network.hardware, layer.nest));
    requests.back().second.capacities_bits[near] = unlimited_bits;
  }
  Estimate total = {1, 1};
  for (const std::shared_ptr<const Mapping>& mapping : oracle.solve(requests)) {
    total.energy_pj += mapping ? mapping->totals.energy_pj : 0;
    total.cycles += mapping ? mapping->totals.latency_cycles() : 0;
  }
  return {(objective == Objective::latency ? minor_share : 1) * planner_total / total.energy_pj,
          (objective == Objective::energy ? minor_share : 1) * planner_total / total.cycles};
}

double cost_per_byte(const Hardware& hardware, int memory, Exchange exchange) {
  const Memory& spec = hardware.memories[memory];
  const double word_bytes = spec.ports[spec.port_for[output][from_lower]].most_bits / 8;
  return ((spec.read_pj + spec.write_pj) / 2 * exchange.per_pj + exchange.per_cycle) / word_bytes;
}

// With its activations in `near`, however large. What a farther memory adds, the planner counts.
double band_cost(const Network& network, const Layer& layer, int64_t rows, int near, Exchange exchange,
                 Mapper& oracle) {
  if (layer.is_free) return 0;
  const Nest nest = band_of(layer, rows);
  Site site = whole_site(network.hardware, nest);
  site.capacities_bits[near] = unlimited_bits;
  for (size_t operand = 0; operand < site.levels.size(); ++operand) {
    std::vector<int>& levels = site.levels[operand];
    const auto home = std::ranges::find(levels, near);
    if (!layer.is_weights(operand) && home != levels.end()) levels.erase(home + 1, levels.end());
  }
  const std::shared_ptr<const Mapping> mapping = oracle.solve({{nest, site}})[0];
  return mapping ? mapping->totals.energy_pj * exchange.per_pj +
                       mapping->totals.latency_cycles() * exchange.per_cycle
                 : hopeless_cost;
}

snugc::Operand operand_of(const Read& read, const Tensor& tensor, bool has_rows) {
  const Range all = {0, tensor.rows};
  if (!read.window || !has_rows)
    return {ValueId{read.tensor}, tensor.row_bytes, [all](Range) { return all; }};
  return {ValueId{read.tensor}, tensor.row_bytes, [all, window = *read.window](Range rows) {
            return intersection({rows.first * window.stride - window.pad,
                                 (rows.end - 1) * window.stride - window.pad + window.span()},
                                all);
          }};
}

// Value i is tensor i, and task i is layer i.
Program program_of(const Workload& workload, const std::function<int64_t(const Layer&, int64_t)>& cost) {
  Program program;
  for (const Tensor& tensor : workload.tensors)
    program.values.add({.name = tensor.name, .rows = tensor.rows, .row_bytes = tensor.row_bytes});
  for (const Layer& layer : workload.layers) {
    Task task{.name = layer.name, .output = ValueId{layer.output}};
    for (const std::vector<Read>& reads : layer.reads) {
      for (const Read& read : reads)
        task.inputs.push_back(operand_of(read, workload.tensors[read.tensor], layer.row_loop >= 0));
    }
    task.kernels.push_back(
        {.work = [&layer, cost, known = std::make_shared<std::map<int64_t, int64_t>>()](CallShape call) {
          const auto [entry, is_new] = known->try_emplace(call.rows);
          return Work{.cycles = is_new ? entry->second = cost(layer, call.rows) : entry->second};
        }});
    program.values[task.output].makers = {TaskId{program.tasks.size()}};
    program.tasks.add(std::move(task));
  }
  for (const ValueId id : program.values.ids()) {
    Value& value = program.values[id];
    if (!value.makers.empty() && !workload.tensors[index_of(id)].is_output) continue;
    (value.makers.empty() ? program.inputs : program.outputs).push_back({{}, id});
    value.contiguous = true;
  }
  return program;
}

// For each value, each step that reads it, with the first row that that step or a later one needs.
using Needs = std::vector<std::pair<int64_t, int64_t>>;

std::vector<Needs> needs_of(const Program& program, const Plan& plan) {
  std::vector<Needs> needs(program.values.size());
  int64_t now = 0;
  for (const Step* step : all_steps(plan)) {
    for (const snugc::Operand& input : program.tasks[step->task].inputs)
      needs[index_of(input.value)].emplace_back(now, input.reach(step->rows).first);
    ++now;
  }
  for (Needs& own : needs) {
    for (size_t index = own.size(); index-- > 1;)
      own[index - 1].second = std::min(own[index - 1].second, own[index].second);
  }
  return needs;
}

// The planner frees a band as a whole, since it has an address. Here each row goes after its last reader.
void add_stays(Arrangement& arrangement, const Tensor& tensor, const Buffer& buffer, const Needs& needs) {
  const Range steps =
      intersection({buffer.times.first - 1, buffer.times.end - 1}, {0, std::ssize(arrangement.steps)});
  Range rows = buffer.rows;
  const auto free_until = [&](int64_t row, int64_t end_step) {
    if (row <= rows.first) return;
    arrangement.stays.push_back(
        {index_of(buffer.value), {steps.first, end_step}, (row - rows.first) * tensor.row_bytes});
    rows.first = row;
  };
  for (auto need = std::ranges::lower_bound(needs, steps.first, {}, &Needs::value_type::first);
       !tensor.is_output && needs.end() - need > 1 && !rows.empty(); ++need)
    free_until(std::min(std::next(need)->second, rows.end), std::min(need->first + 1, steps.end));
  free_until(rows.end, steps.end);
}

Arrangement arrangement_of(const Network& network, const Program& program, const Plan& plan,
                           const std::vector<int>& memories) {
  const Workload& workload = network.workload;
  Arrangement arrangement{.homes = std::vector(workload.tensors.size(), outermost),
                          .weight_homes = std::vector(workload.layers.size(), outermost)};
  for (const Cascade& cascade : plan.cascades) {
    const int64_t first = std::ssize(arrangement.steps);
    for (const Step& step : cascade.steps) {
      const bool is_whole =
          step.rows.size() == workload.tensors[workload.layers[index_of(step.task)].output].rows;
      arrangement.steps.push_back({index_of(step.task), is_whole ? 0 : step.rows.size()});
    }
    arrangement.cascades.push_back({first, std::ssize(arrangement.steps)});
  }
  const std::vector<MemoryId> levels = writable_memories(plan);
  const std::vector<Needs> needs = needs_of(program, plan);
  for (const Buffer& buffer : plan.buffers) {
    const size_t level = std::ranges::find(levels, buffer.memory) - levels.begin();
    arrangement.homes[index_of(buffer.value)] = level + 1 < levels.size() ? memories[level] : outermost;
    add_stays(arrangement, workload.tensors[index_of(buffer.value)], buffer, needs[index_of(buffer.value)]);
  }
  return arrangement;
}

int64_t room_in(double bytes) { return static_cast<int64_t>(bytes * resident_share); }

// The largest of the series that is no more than this.
uint64_t round_size(uint64_t bytes) {
  return bytes - bytes % std::max<uint64_t>(std::bit_floor(bytes) / rooms_per_doubling, 1);
}

}  // namespace

std::vector<int> tensor_memories(const Hardware& hardware) {
  const std::vector<int> inputs = hardware.levels_of(first_input), outputs = hardware.levels_of(output);
  std::vector<int> memories;
  for (const int memory : outputs) {
    if (std::ranges::count(inputs, memory) > 0 && hardware.copies_of(memory) == 1 &&
        memory != inputs.back() && memory != outputs.back())
      memories.push_back(memory);
  }
  memories.push_back(outputs.back());
  return memories;
}

Arrangement plain_arrangement(const Workload& workload) {
  Arrangement arrangement{.homes = std::vector(workload.tensors.size(), outermost),
                          .weight_homes = std::vector(workload.layers.size(), outermost)};
  std::vector<Range> lives(workload.tensors.size());
  for (int index = 0; index < std::ssize(workload.layers); ++index) {
    const Layer& layer = workload.layers[index];
    arrangement.steps.push_back({index});
    lives[layer.output] = arrangement.cascades.emplace_back(Range{index, index + 1});
    for (const std::vector<Read>& reads : layer.reads) {
      for (const Read& read : reads) lives[read.tensor].end = index + 1;
    }
  }
  for (int index = 0; index < std::ssize(lives); ++index)
    arrangement.stays.push_back(
        {index, lives[index], workload.tensors[index].rows * workload.tensors[index].row_bytes});
  return arrangement;
}

void propose(const Network& network, Objective objective, bool cascades, Mapper& oracle,
             const std::function<bool(Arrangement)>& wants_more) {
  const Hardware& hardware = network.hardware;
  const std::vector<int> memories = tensor_memories(hardware);
  if (memories.size() < 2) return;
  const Exchange exchange = exchange_for(network, objective, memories[0], oracle);
  // Layer by layer, what a layer costs by itself cannot sway the placer.
  const Program program = program_of(network.workload, [&](const Layer& layer, int64_t rows) {
    return cascades ? std::llround(band_cost(network, layer, rows, memories[0], exchange, oracle)) : 1;
  });
  PlanOptions options{.goal = PlanOptions::Goal::speed,
                      .external_io = !network.as_zigzag,
                      .cascades = cascades,
                      .in_place = false};
  options.hierarchy.memories = {{"weights", true}};
  double cost = 0;
  for (const int memory : memories) {
    MemorySpec& spec = options.hierarchy.memories.emplace_back(MemorySpec{hardware.memories[memory].name});
    if (memory != memories.back()) spec.size_bytes = room_in(hardware.memories[memory].size_bits / 8);
    if (memory != memories[0]) cost += cost_per_byte(hardware, memory, exchange);
    spec.bytes_per_cycle = cost > 0 ? 1 / cost : 0;
  }
  // The model knows capacities but no addresses, so no tensor has to leave for the gaps between others.
  HierarchyPlanner planner(program, options);
  double ample_bytes = 0;
  for (const Tensor& tensor : network.workload.tensors)
    ample_bytes += 2 * static_cast<double>(tensor.rows * tensor.row_bytes);
  int64_t used_bytes = unlimited;  // by the last plan, which no room that holds it would change
  for (uint64_t bytes = round_size(
           static_cast<uint64_t>(std::min(hardware.memories[memories[0]].size_bits / 8, ample_bytes)));
       bytes > 0; bytes = round_size(bytes - 1)) {
    const int64_t room_bytes = room_in(static_cast<double>(bytes));
    if (room_in(static_cast<double>(room_bytes)) >= used_bytes) continue;
    const std::optional<Plan> plan = planner.unallocated_within(room_bytes);
    if (!plan) continue;
    used_bytes = std::ranges::max(live_bytes(plan->buffers));
    if (!wants_more(arrangement_of(network, program, *plan, memories))) return;
  }
}

}  // namespace snugc::estimate
