// What `explore --json` prints. Keys may be added; none may change its meaning.
#include <nlohmann/json.hpp>

#include "explore/explore.h"

namespace snugc {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Exploration::Loop& loop) { return {{"loop", loop.name}, {"size", loop.size}}; }

Json json_of(const Exploration::Unrolling& unrolling) {
  return {{"dimension", unrolling.dimension}, {"loop", unrolling.loop.name}, {"size", unrolling.loop.size}};
}

Json json_of(const Exploration::Memory& memory) {
  return {{"name", memory.name},         {"size_bytes", memory.size_bytes}, {"copies", memory.copies},
          {"off_chip", memory.off_chip}, {"energy_pj", memory.energy_pj},   {"peak_bytes", memory.peak_bytes},
          {"area_mm2", memory.area_mm2}};
}

Json json_of(const Exploration::Tensor& tensor) {
  return {{"name", tensor.name},
          {"is_weights", tensor.is_weights},
          {"memory", tensor.memory},
          {"bytes", tensor.bytes},
          {"held_bytes", tensor.held_bytes},
          {"first_layer", tensor.first_layer},
          {"last_layer", tensor.last_layer}};
}

Json json_of(const Exploration::Level& level);
Json json_of(const Exploration::Operand& operand);
Json json_of(const Exploration::Layer& layer);

template <typename Item>
Json json_of(const std::vector<Item>& items) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(json_of(item));
  return array;
}

Json json_of(const Exploration::Level& level) {
  return {{"memory", level.memory},         {"energy_pj", level.energy_pj},
          {"read_bytes", level.read_bytes}, {"written_bytes", level.written_bytes},
          {"tile_bytes", level.tile_bytes}, {"double_buffered", level.double_buffered},
          {"loops", json_of(level.loops)}};
}

Json json_of(const Exploration::Operand& operand) {
  return {{"name", operand.name}, {"home", operand.home}, {"levels", json_of(operand.levels)}};
}

Json json_of(const Exploration::Layer& layer) {
  return {{"name", layer.name},
          {"type", layer.type},
          {"macs", layer.macs},
          {"energy_pj", layer.energy_pj},
          {"mac_energy_pj", layer.mac_energy_pj},
          {"latency_cycles", layer.latency_cycles},
          {"compute_cycles", layer.compute_cycles},
          {"stall_cycles", layer.stall_cycles},
          {"onloading_cycles", layer.onloading_cycles},
          {"offloading_cycles", layer.offloading_cycles},
          {"drain_cycles", layer.drain_cycles},
          {"ideal_cycles", layer.ideal_cycles},
          {"utilization", layer.utilization},
          {"offchip_activation_bytes", layer.offchip_activation_bytes},
          {"cascade", layer.cascade},
          {"bands", layer.bands},
          {"unrollings", json_of(layer.unrollings)},
          {"loops", json_of(layer.loops)},
          {"operands", json_of(layer.operands)}};
}

}  // namespace

std::string to_json(const Exploration& exploration) {
  const Json json = {{"format", 1},
                     {"workload", exploration.workload},
                     {"accelerator", exploration.accelerator},
                     {"objective", name_of(exploration.objective)},
                     {"locality", name_of(exploration.locality)},
                     {"compat", exploration.zigzag_compatible ? Json("zigzag") : Json()},
                     {"energy_pj", exploration.energy_pj},
                     {"latency_cycles", exploration.latency_cycles},
                     {"offchip_activation_bytes", exploration.offchip_activation_bytes},
                     {"macs", exploration.macs},
                     {"area_mm2", exploration.area_mm2},
                     {"array_area_mm2", exploration.array_area_mm2},
                     {"cycle_ns", exploration.cycle_ns ? Json(*exploration.cycle_ns) : Json()},
                     {"memories", json_of(exploration.memories)},
                     {"layers", json_of(exploration.layers)},
                     {"tensors", json_of(exploration.tensors)},
                     {"notes", exploration.notes}};
  // A name from a model may be any bytes.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace snugc
