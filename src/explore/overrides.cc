#include "explore/overrides.h"

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"

namespace snugc::estimate {
namespace {

// Each figure that an override may name.
struct Figure {
  std::string name;
  std::function<void(const Yaml&)> set;
  bool is_cost = false;
};

void add_figures(std::vector<Figure>& figures, Memory& memory) {
  const auto set_width = [](Port& port, const Yaml& value) {
    port.most_bits = value.number(1, most_bits);
    port.least_bits = std::min(port.least_bits, port.most_bits);
  };
  figures.push_back({memory.name + ".size", [&](const Yaml& value) {
                       const bool is_bits = value.text().find_first_not_of("0123456789") == std::string::npos;
                       memory.size_bits =
                           is_bits ? value.number(1, most_bits) : 8.0 * parse_size_bytes(value.text());
                     }});
  figures.push_back(
      {memory.name + ".r_cost", [&](const Yaml& value) { memory.read_pj = value.number(0, most_pj); }, true});
  figures.push_back({memory.name + ".w_cost",
                     [&](const Yaml& value) { memory.write_pj = value.number(0, most_pj); }, true});
  figures.push_back(
      {memory.name + ".area", [&](const Yaml& value) { memory.area_mm2 = value.number(0, most_mm2); }, true});
  figures.push_back({memory.name + ".bandwidth", [&, set_width](const Yaml& value) {
                       for (Port& port : memory.ports) set_width(port, value);
                     }});
  for (Port& port : memory.ports) {
    const std::string name = memory.name + "." + port.name;
    figures.push_back(
        {name + ".bandwidth_max", [&, set_width](const Yaml& value) { set_width(port, value); }});
    figures.push_back({name + ".bandwidth_min",
                       [&](const Yaml& value) { port.least_bits = value.number(1, port.most_bits); }});
  }
}

std::vector<Figure> figures_of(Hardware& hardware) {
  const auto set_size = [&hardware](Dimension& dimension, const Yaml& value) {
    dimension.size = 1;
    dimension.size = value.integer(1, most_units / hardware.units());
  };
  std::vector<Figure> figures = {
      {"array.sizes", [&, set_size](Yaml value) {
         if (std::ranges::count(value.scalar, 'x') + 1 != std::ssize(hardware.dimensions))
           value.refuse(fmt::format("it needs {} sizes, joined by x", hardware.dimensions.size()));
         std::istringstream sizes(value.scalar);
         for (Dimension& dimension : hardware.dimensions) {
           std::getline(sizes, value.scalar, 'x');
           set_size(dimension, value);
         }
       }}};
  if (!hardware.imc) {
    figures.push_back(
        {"array.unit_energy", [&](const Yaml& value) { hardware.mac_pj = value.number(0, most_pj); }});
    figures.push_back(
        {"array.unit_area", [&](const Yaml& value) { hardware.unit_mm2 = value.number(0, most_mm2); }});
  }
  for (Dimension& dimension : hardware.dimensions)
    figures.push_back(
        {"array." + dimension.name, [&, set_size](const Yaml& value) { set_size(dimension, value); }});
  for (Memory& memory : hardware.memories) add_figures(figures, memory);
  return figures;
}

void apply_override(Hardware& hardware, const HardwareOverride& change, bool is_cost) {
  std::vector<std::string> names;
  for (const Figure& figure : figures_of(hardware)) {
    names.push_back(figure.name);
    if (to_upper(figure.name) != to_upper(change.name)) continue;
    if (figure.is_cost != is_cost) return;
    try {
      return figure.set({.kind = Yaml::Kind::scalar, .key = change.name, .scalar = change.value});
    } catch (const Error& error) {
      fail(Fault::invalid, "--set: {}", replace_all(error.what(), "line 1: ", ""));
    }
  }
  fail(Fault::invalid, "--set: the accelerator has no figure '{}'{}", printable(change.name),
       printable(did_you_mean(change.name, names)));
}

// Off the chip, a bit costs the same whatever the size and the width.
void scale_costs(Memory& memory, const SramShape& earlier, bool is_on_chip) {
  const SramCost from = sram_cost(earlier), to = sram_cost(memory.shape());
  const double widening = memory.shape().width_bits / earlier.width_bits;
  memory.read_pj *= is_on_chip ? to.read_pj / from.read_pj : widening;
  memory.write_pj *= is_on_chip ? to.write_pj / from.write_pj : widening;
  memory.area_mm2 *= to.area_mm2 / from.area_mm2;
}

}  // namespace

Hardware with_overrides(Hardware hardware, const std::vector<HardwareOverride>& changes) {
  const std::vector<Memory> earlier = hardware.memories;
  for (const HardwareOverride& change : changes) apply_override(hardware, change, false);
  for (size_t index = 0; index < earlier.size(); ++index)
    scale_costs(hardware.memories[index], earlier[index].shape(), index + 1 < earlier.size());
  for (const HardwareOverride& change : changes) apply_override(hardware, change, true);
  return hardware;
}

}  // namespace snugc::estimate
