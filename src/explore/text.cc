// An exploration for a terminal: the verdict first.
#include <algorithm>
#include <cmath>

#include "base/style.h"
#include "base/text.h"
#include "explore/explore.h"
#include "report/table.h"

namespace snugc {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string count_text(double count) { return with_commas(std::llround(count)); }
std::string share_text(double part, double whole) {
  return fmt::format("{:.1f}%", whole > 0 ? 100 * part / whole : 0);
}

// One for a whole report, so that its columns compare.
struct EnergyUnit {
  const char* name;
  double pj;

  std::string operator()(double energy_pj) const { return fmt::format("{:.2f}", energy_pj / pj); }
};
EnergyUnit energy_unit_of(const Exploration& exploration) {
  return exploration.energy_pj < 1e6 ? EnergyUnit{"nJ", 1e3} : EnergyUnit{"uJ", 1e6};
}

std::string loops_text(const std::vector<Exploration::Loop>& loops) {
  std::vector<std::string> parts;
  parts.reserve(loops.size());
  for (const Exploration::Loop& loop : loops)
    parts.push_back(fmt::format("{}{:.4g}", printable(loop.name), loop.size));
  return join(parts, " ");
}

std::string unrolling_text(const Exploration::Layer& layer) {
  std::vector<Exploration::Loop> loops;
  loops.reserve(layer.unrollings.size());
  for (const Exploration::Unrolling& unrolling : layer.unrollings) loops.push_back(unrolling.loop);
  return loops_text(loops);
}

double energy_in(const Exploration::Layer& layer, const std::string& memory, const std::string& operand) {
  double energy_pj = 0;
  for (const Exploration::Operand& own : layer.operands) {
    for (const Exploration::Level& level : own.levels)
      energy_pj += level.memory == memory && (operand.empty() || own.name == operand) ? level.energy_pj : 0;
  }
  return energy_pj;
}

std::string memories_text(const Exploration& exploration) {
  const EnergyUnit energy = energy_unit_of(exploration);
  std::vector<std::string> operands;
  for (const Exploration::Layer& layer : exploration.layers) {
    for (const Exploration::Operand& operand : layer.operands) {
      if (std::ranges::count(operands, operand.name) == 0) operands.push_back(operand.name);
    }
  }
  Rows rows = {{"", "size", "copies", "mm2", "peak", energy.name, "share"}};
  rows[0].insert(rows[0].end(), operands.begin(), operands.end());
  for (const Exploration::Memory& memory : exploration.memories) {
    rows.push_back({printable(memory.name), size_text(memory.size_bytes), with_commas(memory.copies),
                    memory.off_chip ? "" : fmt::format("{:.3f}", memory.area_mm2),
                    size_text(memory.peak_bytes), energy(memory.energy_pj),
                    share_text(memory.energy_pj, exploration.energy_pj)});
    for (const std::string& operand : operands) {
      double energy_pj = 0;
      for (const Exploration::Layer& layer : exploration.layers)
        energy_pj += energy_in(layer, memory.name, operand);
      rows.back().push_back(energy_pj > 0 ? energy(energy_pj) : "");
    }
  }
  return headed_table("lrrrrrr" + std::string(operands.size(), 'r'), rows);
}

std::string layers_text(const Exploration& exploration) {
  const EnergyUnit energy = energy_unit_of(exploration);
  Rows rows = {{"#", "type", "cascade", "bands", "cycles", "stalled", "utilised", energy.name}};
  for (const Exploration::Memory& memory : exploration.memories) rows[0].push_back(printable(memory.name));
  rows[0].insert(rows[0].end(), {"array", "loops, innermost first", "name"});
  for (const Exploration::Layer& layer : exploration.layers) {
    rows.push_back({std::to_string(rows.size() - 1), printable(layer.type), std::to_string(layer.cascade),
                    with_commas(layer.bands), count_text(layer.latency_cycles),
                    share_text(layer.stall_cycles, layer.latency_cycles), share_text(layer.utilization, 1),
                    energy(layer.energy_pj)});
    for (const Exploration::Memory& memory : exploration.memories)
      rows.back().push_back(energy(energy_in(layer, memory.name, "")));
    rows.back().insert(rows.back().end(),
                       {unrolling_text(layer), loops_text(layer.loops), shortened(layer.name)});
  }
  return headed_table("rlrrrrrr" + std::string(exploration.memories.size(), 'r') + "lll", rows);
}

std::string nest_text(const Exploration::Layer& layer, EnergyUnit energy) {
  Rows rows = {{"", "memory", "loops", "tile", "buffers", "read", "written", energy.name}};
  for (const Exploration::Operand& operand : layer.operands) {
    for (const Exploration::Level& level : operand.levels) {
      rows.push_back({&level == operand.levels.data() ? operand.name : "", printable(level.memory),
                      loops_text(level.loops), size_text(level.tile_bytes), level.double_buffered ? "2" : "1",
                      size_text(std::llround(level.read_bytes)), size_text(std::llround(level.written_bytes)),
                      energy(level.energy_pj)});
    }
  }
  return headed_table("lllrrrrr", rows);
}

}  // namespace

std::string to_text(const Exploration& exploration, bool loop_nests) {
  const EnergyUnit energy = energy_unit_of(exploration);
  double ideal_cycles = 0;
  for (const Exploration::Layer& layer : exploration.layers) ideal_cycles += layer.ideal_cycles;
  std::string text = styled(Style::heading, fmt::format("{} on {}", printable(exploration.workload),
                                                        printable(exploration.accelerator))) +
                     fmt::format(", for the least {} with locality '{}'\n", name_of(exploration.objective),
                                 name_of(exploration.locality));
  text += aligned_table(
      "lrll",
      {{"Energy", energy(exploration.energy_pj), energy.name, "estimated"},
       {"Latency", count_text(exploration.latency_cycles), "cycles",
        "estimated; the array is " + share_text(ideal_cycles, exploration.latency_cycles) + " utilised"},
       {"Area", fmt::format("{:.3f}", exploration.area_mm2), "mm2",
        "estimated; the array is " + share_text(exploration.array_area_mm2, exploration.area_mm2) + " of it"},
       {"Off chip", count_text(exploration.offchip_activation_bytes), "bytes", "of activations"},
       {"Work", with_commas(exploration.macs), "MACs"}});
  if (exploration.cycle_ns)
    append(text, "  A cycle of the in-memory array takes {:.2f} ns.\n", *exploration.cycle_ns);
  for (const std::string& note : exploration.notes) append(text, "  {}\n", note);
  append(text, "\n{}\n{}\n{}\n{}", styled(Style::heading, "Memories"), memories_text(exploration),
         styled(Style::heading, "Layers"), layers_text(exploration));
  for (size_t index = 0; loop_nests && index < exploration.layers.size(); ++index) {
    const Exploration::Layer& layer = exploration.layers[index];
    append(text, "\n{}\n{}",
           styled(Style::heading, fmt::format("Layer {}: {}", index, shortened(layer.name))),
           nest_text(layer, energy));
  }
  return text;
}

}  // namespace snugc
