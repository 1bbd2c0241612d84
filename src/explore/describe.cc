#include "explore/describe.h"

#include <algorithm>
#include <cmath>

namespace snugc::estimate {
namespace {

int64_t whole_bytes(double bits) { return static_cast<int64_t>(std::ceil(bits / 8)); }

class Describer {
 public:
  Describer(const Network& network, const Outcome& outcome, Exploration& result)
      : hardware_(network.hardware),
        workload_(network.workload),
        outcome_(outcome),
        result_(result),
        listed_(workload_.layers.size(), -1) {}

  void run() {
    for (int index = 0; index < std::ssize(hardware_.memories); ++index) {
      const Memory& memory = hardware_.memories[index];
      const bool off_chip = index + 1 == std::ssize(hardware_.memories);
      result_.memories.push_back(
          {memory.name, whole_bytes(memory.size_bits), hardware_.copies_of(index), off_chip});
      result_.area_mm2 += result_.memories.back().area_mm2 =
          memory.area_mm2 * static_cast<double>(hardware_.copies_of(index));
    }
    result_.area_mm2 += result_.array_area_mm2 = hardware_.array_area_mm2();
    if (hardware_.imc) result_.cycle_ns = pass_time_ns(*hardware_.imc, hardware_.bank());
    const Arrangement& arrangement = outcome_.arrangement;
    int cascade = 0;
    for (const Range steps : arrangement.cascades) {
      const size_t earlier = result_.layers.size();
      for (int64_t step = steps.first; step < steps.end; ++step) {
        const int layer = arrangement.steps[step].layer;
        if (listed_[layer] < 0) add_layer(layer, cascade);
      }
      cascade += result_.layers.size() > earlier ? 1 : 0;
    }
    add_tensors();
    result_.energy_pj = outcome_.cost.energy_pj;
    result_.latency_cycles = outcome_.cost.latency_cycles;
  }

 private:
  static Exploration::Level& level_in(Exploration::Operand& operand, const std::string& memory) {
    const auto found = std::ranges::find(operand.levels, memory, &Exploration::Level::memory);
    return found != operand.levels.end() ? *found : operand.levels.emplace_back(Exploration::Level{memory});
  }

  void add_traffic(const Layer& layer, Exploration::Layer& row, size_t operand, int memory, double energy_pj,
                   double read_bits, double written_bits) {
    Exploration::Level& level = level_in(row.operands[operand], hardware_.memories[memory].name);
    level.energy_pj += energy_pj;
    level.read_bytes += read_bits / 8;
    level.written_bytes += written_bits / 8;
    row.energy_pj += energy_pj;
    result_.memories[memory].energy_pj += energy_pj;
    if (result_.memories[memory].off_chip && !layer.is_weights(operand))
      row.offchip_activation_bytes += (read_bits + written_bits) / 8;
  }

  // Later calls replace the loops that earlier ones gave.
  void add_bands(const Layer& layer, const LayerCost& cost, const Bands& bands, Exploration::Layer& row) {
    const Mapping& mapping = *bands.mapping;
    const auto count = static_cast<double>(bands.count);
    const auto loops_in = [&](size_t first, size_t end) {
      std::vector<Exploration::Loop> loops;
      for (size_t at = first; at < end; ++at)
        loops.push_back(
            {bands.nest.loops[mapping.order[at].loop].name, static_cast<double>(mapping.order[at].size)});
      return loops;
    };
    row.macs += bands.count * bands.nest.macs();
    row.compute_cycles += count * mapping.totals.compute_cycles;
    row.stall_cycles += count * mapping.totals.stall_cycles;
    row.onloading_cycles += count * mapping.totals.onloading_cycles;
    row.offloading_cycles += count * mapping.totals.offloading_cycles;
    row.drain_cycles += count * mapping.totals.drain_cycles;
    row.mac_energy_pj += count * mapping.totals.array_energy_pj;
    row.loops = loops_in(0, mapping.order.size());
    row.unrollings.clear();
    for (const SpatialLoop& part : mapping.spatial) {
      if (part.size > 1)
        row.unrollings.push_back(
            {hardware_.dimensions[part.dimension].name, {bands.nest.loops[part.loop].name, part.size}});
    }
    std::vector<double> held_bits(cost.live_bytes.begin(), cost.live_bytes.end());
    for (double& bits : held_bits) bits *= 8;
    for (size_t operand = 0; operand < row.operands.size(); ++operand) {
      const std::vector<int>& levels = bands.site.levels[operand];
      for (size_t position = 1; position <= levels.size(); ++position) {
        const LevelCost& own = mapping.levels[operand][position];
        const int memory = levels[position - 1];
        add_traffic(layer, row, operand, memory, count * own.energy_pj, count * own.read_bits,
                    count * own.written_bits);
        Exploration::Level& level = level_in(row.operands[operand], hardware_.memories[memory].name);
        level.tile_bytes = whole_bytes(own.tile_bits);
        level.double_buffered = own.double_buffered;
        level.loops = loops_in(mapping.cuts[operand][position - 1], mapping.cuts[operand][position]);
        // At its home on the chip, a tile is part of what lives there.
        if (position < levels.size() ||
            memory == hardware_.levels_of(bands.nest.operands[operand].link).back())
          held_bits[memory] += own.tile_bits;
      }
    }
    for (size_t memory = 0; memory < held_bits.size(); ++memory)
      note_peak(memory, whole_bytes(held_bits[memory]));
  }

  void note_peak(size_t memory, int64_t bytes) {
    result_.memories[memory].peak_bytes = std::max(result_.memories[memory].peak_bytes, bytes);
  }

  void add_layer(int index, int cascade) {
    const Layer& layer = workload_.layers[index];
    const LayerCost& cost = outcome_.cost.layers[index];
    for (size_t memory = 0; memory < cost.live_bytes.size(); ++memory)
      note_peak(memory, cost.live_bytes[memory]);
    const bool is_listed = !layer.is_free || !cost.transfers.empty();
    listed_[index] = std::max(static_cast<int>(result_.layers.size()) - (is_listed ? 0 : 1), 0);
    if (!is_listed) return;

    Exploration::Layer& row = result_.layers.emplace_back(
        Exploration::Layer{.name = layer.name, .type = layer.type, .cascade = cascade, .bands = 0});
    for (size_t operand = 0; operand < layer.reads.size(); ++operand)
      row.operands.push_back({layer.nest.operands[operand].name,
                              hardware_.memories[cost.bands[0].site.levels[operand].back()].name});
    for (const Bands& bands : cost.bands) {
      row.bands += bands.count;
      if (bands.mapping) add_bands(layer, cost, bands, row);
    }
    for (const Transfer& transfer : cost.transfers) {
      add_traffic(layer, row, transfer.operand, transfer.memory, transfer.energy_pj,
                  transfer.writes ? 0 : transfer.bits, transfer.writes ? transfer.bits : 0);
      (transfer.operand == 0 ? row.offloading_cycles : row.onloading_cycles) += transfer.cycles;
    }
    row.energy_pj += row.mac_energy_pj;
    row.latency_cycles = row.compute_cycles + row.stall_cycles + row.onloading_cycles +
                         row.offloading_cycles + row.drain_cycles;
    row.ideal_cycles =
        static_cast<double>(ceil_div(row.macs, hardware_.units())) * hardware_.cycles_per_step();
    row.utilization = row.ideal_cycles / row.latency_cycles;
    result_.macs += row.macs;
    result_.offchip_activation_bytes += row.offchip_activation_bytes;
  }

  void add_tensors() {
    const Arrangement& arrangement = outcome_.arrangement;
    const auto name_of_home = [&](int home) {
      return (home == outermost ? hardware_.memories.back() : hardware_.memories[home]).name;
    };
    std::vector<std::map<int64_t, int64_t>> changes_bytes(workload_.tensors.size());
    for (const Arrangement::Stay& stay : arrangement.stays) {
      changes_bytes[stay.tensor][stay.steps.first] += stay.bytes;
      changes_bytes[stay.tensor][stay.steps.end] -= stay.bytes;
    }
    std::vector<Range> users(workload_.tensors.size());
    for (size_t index = 0; index < workload_.layers.size(); ++index) {
      if (listed_[index] < 0) continue;
      const Layer& layer = workload_.layers[index];
      const Range own = {listed_[index], listed_[index] + 1};
      users[layer.output] = hull(users[layer.output], own);
      for (const std::vector<Read>& reads : layer.reads) {
        for (const Read& read : reads) users[read.tensor] = hull(users[read.tensor], own);
      }
    }
    for (size_t index = 0; index < users.size(); ++index) {
      if (users[index].empty()) continue;
      const Tensor& tensor = workload_.tensors[index];
      const int64_t bytes = tensor.rows * tensor.row_bytes;
      int64_t live_bytes = 0, held_bytes = arrangement.homes[index] == outermost ? bytes : 0;
      for (const auto& change : changes_bytes[index])
        held_bytes = std::max(held_bytes, live_bytes += change.second);
      result_.tensors.push_back({tensor.name, false, name_of_home(arrangement.homes[index]), bytes,
                                 held_bytes, static_cast<int>(users[index].first),
                                 static_cast<int>(users[index].end - 1)});
    }
    for (size_t index = 0; index < workload_.layers.size(); ++index) {
      const int64_t bytes = weight_bytes(workload_.layers[index]);
      if (bytes == 0 || listed_[index] < 0 || workload_.layers[index].is_free) continue;
      result_.tensors.push_back({workload_.layers[index].name, true,
                                 name_of_home(arrangement.weight_homes[index]), bytes, bytes, listed_[index],
                                 listed_[index]});
    }
  }

  const Hardware& hardware_;
  const Workload& workload_;
  const Outcome& outcome_;
  Exploration& result_;
  std::vector<int> listed_;  // each layer's place in the result; a free one has that of the layer before it
};

}  // namespace

void describe(const Network& network, const Outcome& outcome, Exploration& exploration) {
  Describer(network, outcome, exploration).run();
}

}  // namespace snugc::estimate
