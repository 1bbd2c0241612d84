#include "explore/arrangement.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace snugc::estimate {
namespace {

// Free space is rounded down to these parts of a memory, so that like layers make one request.
constexpr double capacity_parts = 32;

Transfer transfer_of(const Hardware& hardware, size_t operand, Link link, int memory, Direction direction,
                     double bits) {
  const Memory& spec = hardware.memories[memory];
  const double words = std::ceil(bits / spec.ports[spec.port_for[link][direction]].most_bits);
  const bool writes = direction == from_lower || direction == from_higher;
  return {operand, memory, writes, bits, words * (writes ? spec.write_pj : spec.read_pj), words};
}

// For each memory and step.
std::vector<std::vector<int64_t>> live_bytes_of(const Network& network, const Arrangement& arrangement) {
  std::vector<std::vector<int64_t>> live(network.hardware.memories.size());
  const auto add = [&](int memory, Range steps, int64_t bytes) {
    if (memory == outermost || steps.empty()) return;
    live[memory].resize(arrangement.steps.size() + 1);
    live[memory][steps.first] += bytes;
    live[memory][steps.end] -= bytes;
  };
  for (const Arrangement::Stay& stay : arrangement.stays)
    add(arrangement.homes[stay.tensor], stay.steps, stay.bytes);
  std::vector<Range> spans(network.workload.layers.size());
  for (int64_t step = 0; step < std::ssize(arrangement.steps); ++step) {
    Range& span = spans[arrangement.steps[step].layer];
    span = hull(span, {step, step + 1});
  }
  // ZigZag never loads resident weights, so there they must stay for good.
  for (size_t layer = 0; layer < spans.size(); ++layer)
    add(arrangement.weight_homes[layer],
        network.as_zigzag ? Range{0, std::ssize(arrangement.steps)} : spans[layer],
        weight_bytes(network.workload.layers[layer]));
  for (std::vector<int64_t>& bytes : live) std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
  return live;
}

// An operand that reads several tensors is fed from the farthest.
int home_of(const Arrangement& arrangement, const Layer& layer, int index, size_t operand) {
  if (operand == 0) return arrangement.homes[layer.output];
  if (layer.is_weights(operand)) return arrangement.weight_homes[index];
  int home = 0;
  for (const Read& read : layer.reads[operand]) {
    if (arrangement.homes[read.tensor] == outermost) return outermost;
    home = std::max(home, arrangement.homes[read.tensor]);
  }
  return home;
}

// The mapper may use what is free, and what its own tensors take.
std::optional<Site> site_of(const Network& network, const Nest& nest, const std::vector<int>& homes,
                            const std::vector<int64_t>& live_bytes) {
  Site site = whole_site(network.hardware, nest);
  for (size_t memory = 0; memory < live_bytes.size(); ++memory) {
    double& bits = site.capacities_bits[memory];
    const double part_bits = bits / capacity_parts, free_bits = bits - 8.0 * live_bytes[memory];
    if (free_bits < 0) return std::nullopt;
    if (live_bytes[memory] > 0) bits = std::floor(std::floor(free_bits / part_bits) * part_bits);
  }
  for (size_t index = 0; index < homes.size(); ++index) {
    if (homes[index] == outermost) continue;
    std::vector<int>& levels = site.levels[index];
    const auto home = std::ranges::find(levels, homes[index]);
    if (home == levels.end()) return std::nullopt;
    levels.erase(home + 1, levels.end());
    const Operand& operand = nest.operands[index];
    // One bit more, against the rounding of fractional loops.
    site.capacities_bits[homes[index]] +=
        1 +
        operand.footprint(nest.sizes()) * static_cast<double>(index == 0 ? nest.final_bits : operand.bits);
  }
  return site;
}

// A free layer is not a free way on or off the chip.
std::vector<Transfer> crossings_of(const Network& network, const Arrangement& arrangement,
                                   const Layer& layer) {
  std::vector<Transfer> transfers;
  bool is_on_chip = false;
  const auto add = [&](size_t operand, int tensor) {
    const Link link = layer.nest.operands[operand].link;
    const Tensor& own = network.workload.tensors[tensor];
    is_on_chip |= arrangement.homes[tensor] != outermost;
    if (arrangement.homes[tensor] != outermost) return;
    transfers.push_back(transfer_of(network.hardware, operand, link, network.hardware.levels_of(link).back(),
                                    operand == 0 ? from_lower : to_lower, 8.0 * own.rows * own.row_bytes));
  };
  add(0, layer.output);
  for (size_t operand = 1; operand < layer.reads.size(); ++operand) {
    for (const Read& read : layer.reads[operand]) add(operand, read.tensor);
  }
  return is_on_chip ? transfers : std::vector<Transfer>();
}

// Down through every level above their home. The links work at once, so only the slowest takes time.
std::vector<Transfer> weight_loads(const Hardware& hardware, const Layer& layer, int home) {
  std::vector<Transfer> transfers;
  for (size_t operand = 1; operand < layer.reads.size() && home != outermost; ++operand) {
    const Link link = layer.nest.operands[operand].link;
    const std::vector<int> levels = hardware.levels_of(link);
    for (const int memory : levels) {
      if (!layer.is_weights(operand) || memory < home) continue;
      if (memory != home)
        transfers.push_back(
            transfer_of(hardware, operand, link, memory, to_lower, 8.0 * weight_bytes(layer)));
      if (memory != levels.back())
        transfers.push_back(
            transfer_of(hardware, operand, link, memory, from_higher, 8.0 * weight_bytes(layer)));
    }
  }
  std::ranges::stable_sort(transfers, std::greater(), &Transfer::cycles);
  for (size_t index = 1; index < transfers.size(); ++index) transfers[index].cycles = 0;
  return transfers;
}

}  // namespace

Nest band_of(const Layer& layer, int64_t rows) {
  Nest nest = layer.nest;
  if (rows == 0 || layer.row_loop < 0 || rows >= nest.loops[layer.row_loop].size) return nest;
  nest.loops[layer.row_loop].size = rows;
  std::erase_if(nest.pins, [&](const Pin& pin) { return pin.loop == layer.row_loop; });
  if (nest.pins != layer.nest.pins) nest.pins.clear();
  return nest;
}

int64_t weight_bytes(const Layer& layer) {
  double bits = 0;
  for (size_t index = 1; index < layer.reads.size(); ++index) {
    const Operand& operand = layer.nest.operands[index];
    if (layer.is_weights(index))
      bits += operand.footprint(layer.nest.sizes()) * static_cast<double>(operand.bits);
  }
  return static_cast<int64_t>(std::ceil(bits / 8));
}

NetworkCost cost_of(const Network& network, const Arrangement& arrangement, Mapper& mapper) {
  const std::vector<Layer>& layers = network.workload.layers;
  NetworkCost cost{std::vector<LayerCost>(
      layers.size(), {.live_bytes = std::vector<int64_t>(network.hardware.memories.size())})};
  const std::vector<std::vector<int64_t>> live = live_bytes_of(network, arrangement);
  std::vector<std::map<int64_t, int64_t>> heights(layers.size());
  for (size_t step = 0; step < arrangement.steps.size(); ++step) {
    const auto [layer, rows] = arrangement.steps[step];
    ++heights[layer][rows];
    for (size_t memory = 0; memory < live.size(); ++memory) {
      int64_t& most_bytes = cost.layers[layer].live_bytes[memory];
      if (!live[memory].empty()) most_bytes = std::max(most_bytes, live[memory][step]);
    }
  }

  std::vector<Mapper::Request> requests;
  std::vector<size_t> ends;  // of the requests for each height of band, which are rivals
  for (int index = 0; index < std::ssize(layers); ++index) {
    const Layer& layer = layers[index];
    LayerCost& own = cost.layers[index];
    std::vector<int> homes;
    homes.reserve(layer.reads.size());
    for (size_t operand = 0; operand < layer.reads.size(); ++operand)
      homes.push_back(home_of(arrangement, layer, index, operand));
    if (layer.is_free) own.transfers = crossings_of(network, arrangement, layer);
    if (!network.as_zigzag)
      own.transfers = weight_loads(network.hardware, layer, arrangement.weight_homes[index]);
    for (const auto& [rows, count] : heights[index]) {
      Nest nest = band_of(layer, rows);
      std::optional<Site> site = site_of(network, nest, homes, own.live_bytes);
      if (!site) return {.misfit = index};
      own.bands.push_back({count, nest, *site});
      if (layer.is_free) continue;
      requests.emplace_back(nest, *site);
      for (size_t input = 0; input < layer.separate_links.size(); ++input)
        nest.operands[1 + input].link = layer.separate_links[input];
      site = layer.separate_links.empty() ? std::nullopt : site_of(network, nest, homes, own.live_bytes);
      if (site) requests.emplace_back(std::move(nest), std::move(*site));
      ends.push_back(requests.size());
    }
  }

  const std::vector<std::shared_ptr<const Mapping>> mappings = mapper.solve(requests);
  size_t request = 0;
  auto end = ends.begin();
  for (int index = 0; index < std::ssize(layers); ++index) {
    for (const Transfer& transfer : cost.layers[index].transfers) {
      cost.energy_pj += transfer.energy_pj;
      cost.latency_cycles += transfer.cycles;
    }
    for (Bands& bands : cost.layers[index].bands) {
      if (layers[index].is_free) break;
      for (const size_t rivals_end = *end++; request < rivals_end; ++request) {
        const std::shared_ptr<const Mapping>& mapping = mappings[request];
        if (mapping && (!bands.mapping || mapper.score(*mapping) < mapper.score(*bands.mapping)))
          bands = {bands.count, requests[request].first, requests[request].second, mapping};
      }
      if (!bands.mapping) return {.misfit = index};
      cost.energy_pj += static_cast<double>(bands.count) * bands.mapping->totals.energy_pj;
      cost.latency_cycles += static_cast<double>(bands.count) * bands.mapping->totals.latency_cycles();
    }
  }
  return cost;
}

}  // namespace snugc::estimate
