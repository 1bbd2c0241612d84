// ZigZag's mapping files.
#include <algorithm>
#include <set>

#include "base/suggest.h"
#include "base/text.h"
#include "explore/workload.h"

namespace snugc::estimate {
namespace {

const Yaml* optional_value(const Yaml* map, const std::string& key) {
  const Yaml* value = map != nullptr ? map->find(key) : nullptr;
  return value != nullptr && value->kind != Yaml::Kind::null ? value : nullptr;
}

size_t dimension_of(const Yaml& entry, const Hardware& hardware) {
  const auto found = std::ranges::find(hardware.dimensions, to_upper(entry.key), &Dimension::name);
  if (found == hardware.dimensions.end()) entry.refuse("the array has no such dimension");
  return found - hardware.dimensions.begin();
}

// Loops that the layer lacks are dropped, here and below.
void read_unrolling(const Yaml& map, const Hardware& hardware, Nest& nest) {
  for (const Yaml& entry : map.entries()) {
    std::vector<Factor>& factors = nest.given_unrolling[dimension_of(entry, hardware)].emplace();
    for (const Yaml& item : entry.items()) {
      const std::string_view text = item.text();
      const size_t comma = text.find(',');
      if (comma == std::string_view::npos)
        item.refuse(fmt::format("expected a loop and a size, as in 'K, 32', not '{}'", printable(text)));
      Yaml size = item;
      size.scalar = trimmed(text.substr(comma + 1));
      const Factor factor{nest.find_loop(to_upper(std::string(trimmed(text.substr(0, comma))))),
                          size.integer(1, most_size)};
      if (factor.loop >= 0) factors.push_back(factor);
    }
  }
}

void read_hints(const Yaml& map, const Hardware& hardware, Nest& nest) {
  for (const Yaml& entry : map.entries()) {
    uint32_t loops = 0;
    for (const Yaml& name : entry.items()) {
      if (const int loop = nest.find_loop(to_upper(name.text())); loop >= 0) loops |= 1U << loop;
    }
    uint32_t& allowed = nest.allowed_loops[dimension_of(entry, hardware)];
    if (loops != 0) allowed = loops;
  }
}

// What follows ["*", "*"] counts from the outermost loop.
void read_pins(const Yaml& list, Nest& nest) {
  std::optional<size_t> first_outer;
  for (const Yaml& item : list.items()) {
    if (item.items().size() != 2)
      item.refuse("each item is a loop and a size, as in [OX, 112] or [K, \"*\"]");
    const Yaml &name = item.items()[0], &size = item.items()[1];
    if (name.text() == "*") first_outer = nest.pins.size();
    const Pin pin{static_cast<int>(nest.pins.size()), nest.find_loop(to_upper(name.text())),
                  size.text() == "*" ? std::nullopt : std::optional(size.integer(1, most_size))};
    if (pin.loop >= 0) nest.pins.push_back(pin);
  }
  for (size_t index = first_outer.value_or(nest.pins.size()); index < nest.pins.size(); ++index)
    nest.pins[index].position -= static_cast<int>(nest.pins.size());
}

// It goes outside whatever the entry has pinned.
void pin_time_loop(Nest& nest, int loop) {
  std::erase_if(nest.pins, [&](const Pin& pin) { return pin.loop == loop; });
  for (Pin& pin : nest.pins) pin.position -= pin.position < 0 ? 1 : 0;
  nest.pins.push_back({-1, loop, nest.loops[loop].size});
}

void apply_entry(Layer& layer, const Hardware& hardware, const Yaml* entry) {
  Nest& nest = layer.nest;
  nest.given_unrolling.assign(hardware.dimensions.size(), std::nullopt);
  nest.allowed_loops.assign(hardware.dimensions.size(), ~0U);
  if (const Yaml* map = optional_value(entry, "spatial_mapping")) read_unrolling(*map, hardware, nest);
  if (const Yaml* map = optional_value(entry, "spatial_mapping_hint")) read_hints(*map, hardware, nest);
  if (const Yaml* list = optional_value(entry, "temporal_ordering")) read_pins(*list, nest);
  if (nest.time_loop) pin_time_loop(nest, *nest.time_loop);
  const Yaml* links = optional_value(entry, "memory_operand_links");
  const bool has_weights = std::ranges::count(nest.operands, "W", &Operand::name) > 0;
  for (size_t index = 0; index < nest.operands.size(); ++index) {
    Operand& operand = nest.operands[index];
    operand.link = index == 0                                            ? output
                   : operand.name == "W" || (!has_weights && index == 2) ? second_input
                                                                         : first_input;
    const Yaml* link = optional_value(links, operand.name);
    if (link == nullptr) continue;
    operand.link = read_link(*link, link->text());
    if ((operand.link == output) != (index == 0)) link->refuse("the output, and it alone, is linked to O");
  }
}

// A second activation takes the first one's path, if that has room for both, so that it too can stay on chip.
void share_activation_path(Layer& layer, const Hardware& hardware) {
  std::vector<Operand>& operands = layer.nest.operands;
  if (operands.size() < most_operands || layer.is_weights(1) || layer.is_weights(2)) return;
  const Memory& innermost = hardware.memories[hardware.levels_of(first_input)[0]];
  if (innermost.size_bits <
      2.0 * hardware.units() / hardware.copies_of(hardware.levels_of(first_input)[0]) * operands[1].bits)
    return;
  if (operands[1].link != operands[2].link) layer.separate_links = {operands[1].link, operands[2].link};
  operands[1].link = operands[2].link = first_input;
}

// By its type, or by its loops if a workload file calls it something else, as in Conv_downsample.
bool is_product(const Layer& layer) {
  const std::string type = snugc::to_lower(layer.type);
  if (type == "conv" || type == "gemm" || type == "matmul") return true;
  const std::vector<Operand>& operands = layer.nest.operands;
  const uint32_t summed_loops = operands[0].irrelevant() & ((1U << layer.nest.loops.size()) - 1);
  return operands.size() == most_operands && operands[1].bits > 0 && operands[2].bits > 0 &&
         (summed_loops & ~operands[1].irrelevant() & ~operands[2].irrelevant()) != 0;
}

}  // namespace

void apply_mapping(Workload& workload, const Hardware& hardware, const Yaml* root, bool as_zigzag) {
  std::map<std::string, const Yaml*> entries;
  std::set<const Yaml*> matched;
  // The very spelling counts first, since a model's names may differ in case alone.
  const auto entry_named = [&](const std::string& name) {
    const auto found =
        entries.contains(name) ? entries.find(name) : std::ranges::find_if(entries, [&](const auto& entry) {
          return snugc::to_lower(entry.first) == snugc::to_lower(name);
        });
    return found == entries.end() ? nullptr : *matched.insert(found->second).first;
  };
  for (const Yaml& entry : root != nullptr ? std::span(root->items()) : std::span<const Yaml>()) {
    entry.allow_only(
        {"name", "spatial_mapping", "spatial_mapping_hint", "memory_operand_links", "temporal_ordering"});
    entries.emplace(entry.at("name").text(), &entry);
    Layer any = workload.layers[0];
    apply_entry(any, hardware, &entry);  // for its faults, even if no layer uses it
  }
  if (root != nullptr && entry_named("default") == nullptr)
    root->refuse("an entry must have the name 'default'");

  std::vector<std::string> names;
  for (Layer& layer : workload.layers) {
    const Yaml *of_name = entry_named(layer.name), *of_type = entry_named(layer.type);
    const Yaml* entry = of_name != nullptr ? of_name : of_type;
    names.insert(names.end(), {layer.name, layer.type});
    // The default is written for products, and would leave any other layer on one unit.
    apply_entry(layer, hardware,
                entry != nullptr || !(as_zigzag || is_product(layer)) ? entry : entry_named("default"));
    if (!as_zigzag || layer.is_free) share_activation_path(layer, hardware);
  }
  for (const auto& [name, entry] : entries) {
    if (matched.contains(entry)) continue;
    workload.notes.push_back(fmt::format("The mapping's entry '{}', on line {}, matches no layer{}.",
                                         printable(name), entry->line, printable(did_you_mean(name, names))));
  }
}

}  // namespace snugc::estimate
