// report.json. Keys may be added; none may change its meaning without a new `format`.
#include <nlohmann/json.hpp>

#include "report/report.h"

namespace snugc {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;
constexpr const char* generator = "snugc";

template <typename T>
Json or_null(std::optional<T> value) {
  return value ? Json(*value) : Json();
}

template <typename Item, typename Describe>
Json array_of(const std::vector<Item>& items, Describe describe) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(describe(item));
  return array;
}

std::string text_of(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

Json port_json(const PortReport& port) {
  const Tensor& tensor = port.tensor;
  Json json = {{"name", tensor.port_name()},
               {"dtype", name_of(tensor.type)},
               {"shape", tensor.shape},
               {"bytes", tensor.size_bytes()}};
  if (tensor.port_name() != tensor.name) json["tensor"] = tensor.name;
  if (tensor.quantization.scales.size() == 1) {
    json["scale"] = tensor.quantization.scale();
    json["zero_point"] = tensor.quantization.zero_point;
  }
  json["row_axis"] = or_null(port.row_axis);
  if (port.row_axis) json["rows"] = port.rows;
  return json;
}

Json memory_json(const MemoryReport& memory) {
  return {{"name", memory.name},
          {"writable", memory.writable},
          {"bytes", memory.bytes},
          {"live_peak_bytes", memory.live_peak_bytes},
          {"persistent_bytes", memory.persistent_bytes},
          {"read_bytes", memory.read_bytes},
          {"written_bytes", memory.written_bytes},
          {"wait_cycles", memory.wait_cycles},
          {"size_bytes", or_null(memory.size_bytes)}};
}

Json operator_json(const OperatorReport& op) {
  Json json = {{"name", op.name},
               {"type", op.type},
               {"output_shape", op.output_shape},
               {"kernel", op.kernel},
               {"cascade", or_null(op.cascade)},
               {"band_rows", op.band_rows},
               {"macs", op.macs},
               {"estimated_cycles", op.cycles},
               {"general_cycles", op.fallback_cycles},
               {"scratch_bytes", op.scratch_bytes},
               {"constants_bytes", op.constants_bytes},
               {"io_bytes", op.io_bytes}};
  if (op.runs_on_npu || !op.why_not_npu.empty()) json["engine"] = op.runs_on_npu ? "npu" : "cpu";
  if (!op.why_not_npu.empty()) json["why_not_npu"] = op.why_not_npu;
  return json;
}

Json cascade_json(const Report& report, const CascadeReport& cascade) {
  const auto by_memory = [&](const std::vector<int64_t>& bytes) {
    Json json;
    for (size_t index = 0; index < bytes.size(); ++index) json[report.memories[index].name] = bytes[index];
    return json;
  };
  return {{"operators", array_of(cascade.operators, [&](int index) { return report.operators[index].name; })},
          {"own_bytes", by_memory(cascade.own_bytes)},
          {"non_local_bytes", by_memory(cascade.non_local_bytes)},
          {"steps", cascade.steps},
          {"estimated_cycles", cascade.cycles},
          {"ends_because", cascade.ends_because}};
}

Json peak_json(const PeakReport& peak) {
  const auto part_json = [](const PeakPart& part) -> Json {
    return {{"name", part.name}, {"role", part.role}, {"rows", part.rows}, {"bytes", part.bytes}};
  };
  return {{"memory", peak.memory},
          {"bytes", peak.bytes},
          {"operator", or_null(peak.running_operator)},
          {"parts", array_of(peak.parts, part_json)},
          {"advice", peak.advice}};
}

}  // namespace

std::string to_json(const Report& report) {
  const auto constant_json = [&](const ConstantReport& constant) -> Json {
    Json json = {{"name", constant.name},
                 {"memory", report.memories.back().name},
                 {"layout", constant.layout},
                 {"offset", constant.offset_bytes},
                 {"bytes", constant.bytes}};
    if (!constant.shape.empty()) json["shape"] = constant.shape;
    return json;
  };
  Json json = {
      {"format", format_version},
      {"generator", generator},
      {"name", report.name},
      {"target", report.target},
      {"inputs", array_of(report.inputs, port_json)},
      {"outputs", array_of(report.outputs, port_json)},
      {"memories", array_of(report.memories, memory_json)},
      {"copies", report.copies},
      {"copied_bytes", report.copied_bytes},
      {"flash_bytes", report.flash_bytes},
      {"code_bytes", report.footprint.code_bytes},
      {"table_bytes", report.footprint.table_bytes},
      {"stack_bytes", report.footprint.stack_bytes},
      {"layerwise_bytes", report.layerwise_bytes},
      {"macs", report.macs},
      {"executed_macs", report.executed_macs},
      {"estimated_cycles", report.estimated_cycles},
      {"clock_hz", or_null(report.clock_hz)},
      {"cycles_by_type", report.cycles_by_type()},
      {"notes", report.notes},
      {"peak", peak_json(report.peak)},
      {"operators", array_of(report.operators, operator_json)},
      {"cascades", array_of(report.cascades,
                            [&](const CascadeReport& cascade) { return cascade_json(report, cascade); })},
      {"constants", array_of(report.constants, constant_json)},
      {"files", report.files}};
  if (const std::optional<NpuReport>& npu = report.npu) {
    json["npu"] = {{"name", npu->name},
                   {"memory_mode", npu->memory_mode},
                   {"calls", npu->calls},
                   {"command_bytes", npu->command_bytes},
                   {"weight_bytes", npu->weight_bytes},
                   {"free_tiles", npu->has_untried_tiles}};
  }
  if (const std::optional<PaceReport>& pace = report.pace) {
    json["pace"] = {{"input", pace->input},
                    {"line_rate_hz", pace->line_rate_hz},
                    {"headroom_percent", pace->headroom_percent},
                    {"used_rows", pace->used_rows},
                    {"fifo_bytes", pace->fifo_bytes},
                    {"latency_cycles", pace->latency_cycles}};
  }
  if (const std::optional<IoCost>& cost = report.io_cost) {
    json["io_cost"] = {{"flag", cost->flag},
                       {"least_bytes_with", cost->least_bytes_with},
                       {"least_bytes_without", cost->least_bytes_without},
                       {"external_bytes", cost->external_bytes}};
  }
  if (const std::optional<SlidingWindow>& window = report.window)
    json["window"] = {{"rows", window->rows}, {"hop_rows", window->hop_rows}};
  for (const FrontierPoint& point : report.frontier) {
    json["frontier"].push_back({{"bytes", point.arena_bytes},
                                {"estimated_cycles", point.cycles},
                                {"executed_macs", point.executed_macs}});
  }
  return text_of(json);
}

std::optional<Listing> listing_in(const std::string& json) {
  try {
    const Json report = Json::parse(json);
    if (report.at("generator") != generator) return std::nullopt;
    return Listing{report.at("name"), report.at("files"), report.value("hashes", Json::object())};
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::string with_hashes(const std::string& json, const std::map<std::string, std::string>& hashes) {
  if (hashes.empty()) return json;
  Json report = Json::parse(json);
  report["hashes"] = hashes;
  return text_of(report);
}

}  // namespace snugc
