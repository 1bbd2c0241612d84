#include "explore/hardware.h"

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"

namespace snugc::estimate {
namespace {

constexpr double most_bits = 1e15;
constexpr double most_pj = 1e12;
constexpr int64_t most_units = int64_t{1} << 30;
constexpr std::array direction_names{"tl", "fl", "th", "fh"};
constexpr std::array link_names{"I1", "I2", "O"};

bool is_set(const Yaml& map, const char* key) {
  const Yaml* value = map.find(key);
  return value != nullptr && value->kind != Yaml::Kind::null && value->boolean();
}

void read_array(const Yaml& array, Hardware& hardware) {
  if (is_set(array, "is_imc")) {
    fail(Fault::unsupported, "line {}: is_imc: snugc does not model in-memory-computing arrays",
         array.at("is_imc").line);
  }
  if (const Yaml* systolic = array.find("systolic_dimensions"); systolic && !systolic->children.empty()) {
    fail(Fault::unsupported,
         "line {}: systolic_dimensions: snugc does not count the cycles that drain the array; remove the key "
         "to do without them",
         systolic->line);
  }
  array.allow_only({"systolic_dimensions", "dimensions", "sizes", "unit_energy", "unit_area",
                    "input_precision", "is_imc", "imc_type", "adc_resolution", "bit_serial_precision"});
  hardware.mac_pj = array.at("unit_energy").number(0, most_pj);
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
}

void read_port(const Yaml& entry, Memory& memory) {
  entry.allow_only({"name", "type", "bandwidth_min", "bandwidth_max", "allocation"});
  const std::string type = snugc::to_lower(entry.at("type").text());
  if (type != "read" && type != "write" && type != "read_write")
    entry.at("type").refuse("it must be read, write or read_write");
  Port port{.name = entry.at("name").text(), .most_bits = entry.at("bandwidth_max").number(1, most_bits)};
  port.least_bits = entry.at("bandwidth_min").number(1, port.most_bits);
  std::array<bool, link_count> serves{};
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
    if (std::exchange(memory.port_for[link][direction], static_cast<int>(memory.ports.size())) >= 0)
      use.refuse("another port does that already");
    serves[link] = true;
  }
  port.serves_both_inputs = serves[first_input] && serves[second_input];
  memory.ports.push_back(std::move(port));
}

Memory read_memory(const Yaml& entry, const Hardware& hardware) {
  entry.allow_only({"size", "r_cost", "w_cost", "area", "latency", "operands", "ports", "served_dimensions",
                    "auto_cost_extraction", "mem_type", "force_double_buffering"});
  if (is_set(entry, "auto_cost_extraction")) {
    fail(Fault::unsupported,
         "line {}: auto_cost_extraction: snugc does not run CACTI; give r_cost and w_cost",
         entry.at("auto_cost_extraction").line);
  }
  Memory memory{entry.key, entry.at("size").number(1, most_bits), entry.at("r_cost").number(0, most_pj),
                entry.at("w_cost").number(0, most_pj)};
  memory.forces_double_buffering = is_set(entry, "force_double_buffering");
  for (auto& ports : memory.port_for) ports.fill(-1);
  for (const Yaml& name : entry.at("operands").items()) {
    const Link link = read_link(name, name.text());
    if (std::ranges::count(memory.links, link) > 0) name.refuse("it is named twice");
    memory.links.push_back(link);
  }
  for (const Yaml& name : entry.at("served_dimensions").items()) {
    const auto found = std::ranges::find(hardware.dimensions, to_upper(name.text()), &Dimension::name);
    if (found == hardware.dimensions.end())
      name.refuse(fmt::format("the array has no dimension '{}'", printable(name.text())));
    memory.served_dimensions |= 1U << (found - hardware.dimensions.begin());
  }
  for (const Yaml& port : entry.at("ports").items()) read_port(port, memory);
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

// Each figure that an override may name.
struct Figure {
  std::string name;
  std::function<void(const Yaml&)> set;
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
      {memory.name + ".r_cost", [&](const Yaml& value) { memory.read_pj = value.number(0, most_pj); }});
  figures.push_back(
      {memory.name + ".w_cost", [&](const Yaml& value) { memory.write_pj = value.number(0, most_pj); }});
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
      {"array.unit_energy", [&](const Yaml& value) { hardware.mac_pj = value.number(0, most_pj); }},
      {"array.sizes", [&, set_size](Yaml value) {
         if (std::ranges::count(value.scalar, 'x') + 1 != std::ssize(hardware.dimensions))
           value.refuse(fmt::format("it needs {} sizes, joined by x", hardware.dimensions.size()));
         std::istringstream sizes(value.scalar);
         for (Dimension& dimension : hardware.dimensions) {
           std::getline(sizes, value.scalar, 'x');
           set_size(dimension, value);
         }
       }}};
  for (Dimension& dimension : hardware.dimensions)
    figures.push_back(
        {"array." + dimension.name, [&, set_size](const Yaml& value) { set_size(dimension, value); }});
  for (Memory& memory : hardware.memories) add_figures(figures, memory);
  return figures;
}

}  // namespace

Link read_link(const Yaml& at, const std::string& name) {
  const auto index = std::ranges::find(link_names, to_upper(name)) - link_names.begin();
  if (index == link_count) at.refuse(fmt::format("'{}' is not I1, I2 or O", printable(name)));
  return static_cast<Link>(index);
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

Hardware read_hardware(const Yaml& root) {
  root.allow_only({"name", "memories", "operational_array", "dataflows"});
  Hardware hardware{root.at("name").text()};
  read_array(root.at("operational_array"), hardware);
  const Yaml& memories = root.at("memories");
  memories.forbid_repeats();
  if (memories.entries().size() > most_memories)
    memories.refuse(fmt::format("there are more than the limit of {}", most_memories));
  for (const Yaml& entry : memories.entries()) hardware.memories.push_back(read_memory(entry, hardware));
  check_levels(hardware, memories);
  return hardware;
}

void apply_override(Hardware& hardware, const HardwareOverride& change) {
  std::vector<std::string> names;
  for (const Figure& figure : figures_of(hardware)) {
    names.push_back(figure.name);
    if (to_upper(figure.name) != to_upper(change.name)) continue;
    try {
      return figure.set({.kind = Yaml::Kind::scalar, .key = change.name, .scalar = change.value});
    } catch (const Error& error) {
      fail(Fault::invalid, "--set: {}", replace_all(error.what(), "line 1: ", ""));
    }
  }
  fail(Fault::invalid, "--set: the accelerator has no figure '{}'{}", printable(change.name),
       printable(did_you_mean(change.name, names)));
}

}  // namespace snugc::estimate
