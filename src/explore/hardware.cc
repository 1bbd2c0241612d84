#include "explore/hardware.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/text.h"

namespace snugc::estimate {
namespace {

constexpr std::array direction_names{"tl", "fl", "th", "fh"};
constexpr std::array link_names{"I1", "I2", "O"};

const Yaml* optional_value(const Yaml& map, const char* key) {
  const Yaml* value = map.find(key);
  return value != nullptr && value->kind != Yaml::Kind::null ? value : nullptr;
}

bool is_set(const Yaml& map, const char* key) {
  const Yaml* value = optional_value(map, key);
  return value != nullptr && value->boolean();
}

double area_or_zero(const Yaml& map, const char* key) {
  const Yaml* value = optional_value(map, key);
  return value != nullptr ? value->number(0, most_mm2) : 0;
}

size_t dimension_named(const Yaml& name, const Hardware& hardware) {
  const auto found = std::ranges::find(hardware.dimensions, to_upper(name.text()), &Dimension::name);
  if (found == hardware.dimensions.end())
    name.refuse(fmt::format("the array has no dimension '{}'", printable(name.text())));
  return found - hardware.dimensions.begin();
}

Imc read_imc(const Yaml& array) {
  constexpr int64_t most_operand_bits = 64;
  const auto bits_in = [](const Yaml& value, int64_t most) {
    const int64_t bits = value.integer(1, most);
    if (!std::has_single_bit(static_cast<uint64_t>(bits))) value.refuse("it must be a power of two");
    return bits;
  };
  if (array.at("dimensions").items().size() < 2)
    array.at("dimensions").refuse("there must be columns and rows");
  const std::string type = snugc::to_lower(array.at("imc_type").text());
  if (type != "digital" && type != "analog" && type != "analogue")
    array.at("imc_type").refuse("it must be digital or analog");
  const std::vector<Yaml>& precisions = array.at("input_precision").items();
  if (precisions.size() != 2)
    array.at("input_precision").refuse("it is the bits of an input and of a weight, as in [8, 8]");
  Imc imc{type != "digital", bits_in(precisions[0], most_operand_bits),
          bits_in(precisions[1], most_operand_bits)};
  imc.serial_bits = bits_in(array.at("bit_serial_precision"), imc.input_bits);
  if (imc.is_analogue) imc.converter_bits = array.at("adc_resolution").number(1, 24);
  return imc;
}

void read_unit(const Yaml& array, Hardware& hardware) {
  if (is_set(array, "is_imc")) {
    hardware.imc = read_imc(array);
    return;
  }
  hardware.mac_pj = array.at("unit_energy").number(0, most_pj);
  // ZigZag's examples all have 1, of no unit. No multiplier takes a square millimetre.
  const double given_mm2 = area_or_zero(array, "unit_area");
  hardware.unit_mm2 = given_mm2 > 0 && given_mm2 < 1 ? given_mm2 : multiplier_area_mm2();
  if (given_mm2 > 1)
    hardware.notes.emplace_back("unit_area cannot be square millimetres, so an estimate takes its place.");
}

void read_array(const Yaml& array, Hardware& hardware) {
  array.allow_only({"systolic_dimensions", "dimensions", "sizes", "unit_energy", "unit_area",
                    "input_precision", "is_imc", "imc_type", "adc_resolution", "bit_serial_precision"});
  read_unit(array, hardware);
  const std::vector<Yaml>&names = array.at("dimensions").items(), &sizes = array.at("sizes").items();
  if (names.empty() || names.size() > most_dimensions)
    array.at("dimensions").refuse(fmt::format("there must be 1 to {}", most_dimensions));
  if (names.size() != sizes.size())
    array.at("sizes").refuse(fmt::format("there are {} dimensions", names.size()));
  for (size_t index = 0; index < names.size(); ++index) {
    const std::string name = to_upper(names[index].text());
    if (std::ranges::count(hardware.dimensions, name, &Dimension::name) > 0)
      names[index].refuse("it is named twice");
    hardware.dimensions.push_back({name, sizes[index].integer(1, most_units / hardware.units())});
  }
  if (const Yaml* systolic = optional_value(array, "systolic_dimensions")) {
    for (const Yaml& name : systolic->items())
      hardware.dimensions[dimension_named(name, hardware)].is_systolic = true;
  }
}

// Returns whether it takes a task from an earlier port.
bool read_port(const Yaml& entry, Memory& memory) {
  entry.allow_only({"name", "type", "bandwidth_min", "bandwidth_max", "allocation"});
  const std::string type = snugc::to_lower(entry.at("type").text());
  if (type != "read" && type != "write" && type != "read_write")
    entry.at("type").refuse("it must be read, write or read_write");
  Port port{.name = entry.at("name").text(), .most_bits = entry.at("bandwidth_max").number(1, most_bits)};
  port.least_bits = entry.at("bandwidth_min").number(1, port.most_bits);
  bool takes_over = false;
  for (const Yaml& use : entry.at("allocation").items()) {
    const std::string_view text = use.text();
    const size_t comma = std::min(text.find(','), text.size() - 1);
    const auto direction =
        std::ranges::find(direction_names, snugc::to_lower(trimmed(text.substr(comma + 1)))) -
        direction_names.begin();
    if (direction == direction_count)
      use.refuse(
          fmt::format("expected an operand and tl, fl, th or fh, as in 'O, tl', not '{}'", printable(text)));
    const Link link = read_link(use, std::string(trimmed(text.substr(0, comma))));
    if (std::ranges::count(memory.links, link) == 0)
      use.refuse(fmt::format("the memory does not hold {}", link_names[link]));
    if (type == (direction == to_lower || direction == to_higher ? "write" : "read"))
      use.refuse(fmt::format("a {} port cannot do '{}'", type, printable(text)));
    takes_over |= std::exchange(memory.port_for[link][direction], static_cast<int>(memory.ports.size())) >= 0;
  }
  memory.ports.push_back(std::move(port));
  return takes_over;
}

void read_ports(const Yaml& list, Memory& memory, std::vector<std::string>& notes) {
  for (auto& ports : memory.port_for) ports.fill(-1);
  bool has_repeats = false;
  for (const Yaml& port : list.items()) has_repeats |= read_port(port, memory);
  if (memory.ports.empty()) list.refuse("there must be at least one");
  if (has_repeats)
    notes.push_back(
        fmt::format("Several ports of {} have one allocation. As in ZigZag, the last has it alone.",
                    printable(memory.name)));
  for (int index = 0; index < std::ssize(memory.ports); ++index) {
    memory.ports[index].serves_both_inputs = std::ranges::count(memory.port_for[first_input], index) > 0 &&
                                             std::ranges::count(memory.port_for[second_input], index) > 0;
  }
}

Memory read_memory(const Yaml& entry, Hardware& hardware) {
  entry.allow_only({"size", "r_cost", "w_cost", "area", "latency", "operands", "ports", "served_dimensions",
                    "auto_cost_extraction", "mem_type", "force_double_buffering"});
  Memory memory{entry.key, entry.at("size").number(1, most_bits)};
  memory.forces_double_buffering = is_set(entry, "force_double_buffering");
  for (const Yaml& name : entry.at("operands").items()) {
    const Link link = read_link(name, name.text());
    if (std::ranges::count(memory.links, link) > 0) name.refuse("it is named twice");
    memory.links.push_back(link);
  }
  for (const Yaml& name : entry.at("served_dimensions").items())
    memory.served_dimensions |= 1U << dimension_named(name, hardware);
  read_ports(entry.at("ports"), memory, hardware.notes);

  SramCost cost = sram_cost(memory.shape());
  if (is_set(entry, "auto_cost_extraction")) {
    const Yaml* type = optional_value(entry, "mem_type");
    if (type != nullptr && snugc::to_lower(type->text()) == "dram")
      hardware.notes.push_back(fmt::format(
          "{} is priced as an SRAM, with no bus. Give its r_cost and w_cost.", printable(memory.name)));
  } else {
    const double given_mm2 = area_or_zero(entry, "area");
    cost = {entry.at("r_cost").number(0, most_pj), entry.at("w_cost").number(0, most_pj),
            given_mm2 > 0 ? given_mm2 : cost.area_mm2};
  }
  memory.read_pj = cost.read_pj;
  memory.write_pj = cost.write_pj;
  memory.area_mm2 = cost.area_mm2;
  return memory;
}

void check_levels(const Hardware& hardware, const Yaml& memories) {
  for (const Link link : {first_input, second_input, output}) {
    const std::vector<int> levels = hardware.levels_of(link);
    if (levels.empty() || levels.size() > most_levels)
      memories.refuse(fmt::format("1 to {} memories must hold {}", most_levels, link_names[link]));
    for (const int level : levels) {
      const Memory& memory = hardware.memories[level];
      const auto need = [&](Direction direction) {
        if (memory.port_for[link][direction] < 0)
          memories.at(memory.name)
              .at("ports")
              .refuse(fmt::format("no port does '{}, {}'", link_names[link], direction_names[direction]));
      };
      need(link == output ? from_lower : to_lower);
      if (level != levels.back()) need(link == output ? to_higher : from_higher);
    }
  }
}

}  // namespace

Link read_link(const Yaml& at, const std::string& name) {
  const auto index = std::ranges::find(link_names, to_upper(name)) - link_names.begin();
  if (index == link_count) at.refuse(fmt::format("'{}' is not I1, I2 or O", printable(name)));
  return static_cast<Link>(index);
}

SramShape Memory::shape() const {
  return {size_bits, std::ranges::max(ports, {}, &Port::most_bits).most_bits,
          static_cast<double>(ports.size())};
}

std::vector<int> Hardware::levels_of(Link link) const {
  std::vector<int> levels;
  for (int index = 0; index < std::ssize(memories); ++index) {
    if (std::ranges::count(memories[index].links, link) > 0) levels.push_back(index);
  }
  return levels;
}

int64_t Hardware::copies_of(int memory) const {
  int64_t copies = 1;
  for (size_t index = 0; index < dimensions.size(); ++index)
    copies *= (memories[memory].served_dimensions >> index & 1) != 0 ? 1 : dimensions[index].size;
  return copies;
}

int64_t Hardware::units() const {
  int64_t count = 1;
  for (const Dimension& dimension : dimensions) count *= dimension.size;
  return count;
}

double Hardware::array_area_mm2() const {
  if (!imc) return unit_mm2 * static_cast<double>(units());
  const int64_t banks = units() / (bank().columns * bank().rows);
  return static_cast<double>(banks) * logic_area_mm2(*imc, bank());
}

Hardware read_hardware(const Yaml& root) {
  root.allow_only({"name", "memories", "operational_array", "dataflows"});
  Hardware hardware{root.at("name").text()};
  read_array(root.at("operational_array"), hardware);
  const Yaml& memories = root.at("memories");
  memories.forbid_repeats();
  if (memories.entries().size() > most_memories)
    memories.refuse(fmt::format("there are more than the limit of {}", most_memories));
  for (const Yaml& entry : memories.entries()) {
    Memory memory = read_memory(entry, hardware);
    hardware.memories.push_back(std::move(memory));
  }
  check_levels(hardware, memories);
  hardware.memories.back().area_mm2 = 0;
  const Memory& cells = hardware.memories[hardware.levels_of(second_input)[0]];
  if (hardware.imc && (cells.links.size() > 1 || cells.served_dimensions != 0))
    memories.at(cells.name).refuse("the cells of an in-memory array hold I2 alone, and serve no dimension");
  return hardware;
}

}  // namespace snugc::estimate
