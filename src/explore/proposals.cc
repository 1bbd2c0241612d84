#include "explore/proposals.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "planner/planner.h"

namespace snugc::estimate {
namespace {

// Of each memory. The rest is for the tiles of tensors that live farther away.
constexpr std::array resident_shares{0.97, 0.8};
constexpr double unlimited_bits = 1e18;
constexpr double hopeless_cost = 1e13;

// Those that both take a layer's output and feed the next, in one copy. The last is the outermost.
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

Arrangement arrangement_of(const Network& network, const Plan& plan, const std::vector<int>& memories) {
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
  for (const Buffer& buffer : plan.buffers) {
    const size_t level = std::ranges::find(levels, buffer.memory) - levels.begin();
    arrangement.homes[index_of(buffer.value)] = level + 1 < levels.size() ? memories[level] : outermost;
    arrangement.stays.push_back(
        {index_of(buffer.value),
         intersection({buffer.times.first - 1, buffer.times.end - 1}, {0, std::ssize(arrangement.steps)}),
         buffer.bytes});
  }
  return arrangement;
}

struct Room {
  double share = 1;
  double most_bytes = 1e14;
};

// Shorter bands often overlap better with their transfers. So that a larger memory misses nothing that a
// smaller one would be offered, the planner is also asked about a fixed series of sizes, down from the
// largest tensor.
std::vector<Room> rooms_to_try(const Network& network, int near, bool cascades) {
  constexpr int smaller_rooms = 10;
  std::vector<Room> rooms;
  rooms.reserve(resident_shares.size() + smaller_rooms);
  for (const double share : resident_shares) rooms.push_back({share});
  uint64_t largest_bytes = 1;
  for (const Tensor& tensor : network.workload.tensors)
    largest_bytes = std::max<uint64_t>(largest_bytes, tensor.rows * tensor.row_bytes);
  for (int step = 0; step < smaller_rooms && cascades; ++step) {
    const auto bytes = static_cast<double>(std::bit_ceil(largest_bytes)) * std::exp2(1 - step / 2.0);
    if (8 * bytes < resident_shares.back() * network.hardware.memories[near].size_bits)
      rooms.push_back({resident_shares.front(), bytes});
  }
  return rooms;
}

}  // namespace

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

std::vector<Arrangement> proposals_for(const Network& network, Exchange exchange, bool cascades,
                                       Mapper& oracle) {
  const Hardware& hardware = network.hardware;
  const std::vector<int> memories = tensor_memories(hardware);
  if (memories.size() < 2) return {};
  // Layer by layer, what a layer costs by itself cannot sway the placer.
  const Program program = program_of(network.workload, [&](const Layer& layer, int64_t rows) {
    return cascades ? std::llround(band_cost(network, layer, rows, memories[0], exchange, oracle)) : 1;
  });
  std::vector<Arrangement> proposals;
  for (const auto& [share, most_bytes] : rooms_to_try(network, memories[0], cascades)) {
    PlanOptions options{.goal = PlanOptions::Goal::speed,
                        .external_io = !network.as_zigzag,
                        .cascades = cascades,
                        .in_place = false};
    options.hierarchy.memories = {{"weights", true}};
    double cost = 0;
    for (const int memory : memories) {
      MemorySpec& spec = options.hierarchy.memories.emplace_back(MemorySpec{hardware.memories[memory].name});
      if (memory != memories.back())
        spec.size_bytes =
            static_cast<int64_t>(std::min(hardware.memories[memory].size_bits / 8 * share, most_bytes));
      if (memory != memories[0]) cost += cost_per_byte(hardware, memory, exchange);
      spec.bytes_per_cycle = cost > 0 ? 1 / cost : 0;
    }
    proposals.push_back(arrangement_of(network, plan_program(program, options), memories));
  }
  return proposals;
}

}  // namespace snugc::estimate
