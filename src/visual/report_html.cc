// The data behind the report's page: report.json as it is, and those parts of the plan that only a picture
// can show.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/text.h"
#include "visual/layout.h"
#include "visual/page.h"
#include "visual/visual.h"

namespace snugc {
namespace {

using Json = nlohmann::ordered_json;

// The flags that shaped the plan.
std::vector<std::string> flags_of(const CompileOptions& options) {
  const PlanOptions& planning = options.planning;
  std::vector<std::string> flags;
  if (planning.budget_bytes) {
    flags.push_back(fmt::format("--ram {}", *planning.budget_bytes));
  } else {
    flags.emplace_back(planning.goal == PlanOptions::Goal::size ? "--optimize size" : "--optimize speed");
  }
  if (options.lowering.stream_inputs) flags.emplace_back("--stream-input");
  if (options.lowering.stream_outputs) flags.emplace_back("--stream-output");
  if (const std::optional<double> hz = options.lowering.line_rate_hz)
    flags.push_back(fmt::format("--line-rate {}", *hz));
  if (!planning.cascades) flags.emplace_back("--no-cascade");
  if (planning.preserve_inputs) flags.emplace_back("--preserve-input");
  if (planning.external_io) flags.emplace_back("--external-io");
  return flags;
}

// The most that each memory may hold, by name.
Json limits_json(const CompileOptions& options) {
  Json limits = Json::object();
  int64_t budget_bytes = options.planning.budget_bytes.value_or(INT64_MAX);  // for the first memory alone
  for (const MemorySpec& memory : options.target.hierarchy.memories) {
    int64_t limit_bytes = memory.size_bytes.value_or(INT64_MAX);
    if (!memory.read_only) limit_bytes = std::min(limit_bytes, std::exchange(budget_bytes, INT64_MAX));
    if (limit_bytes < INT64_MAX) limits[memory.name] = limit_bytes;
  }
  return limits;
}

// Null for a value that the plan does not use.
Json values_json(const Module& module) {
  const Program& program = module.program;
  IdVector<ValueId, std::vector<int>> operators(program.values.size());
  for (const TaskId id : running_tasks(module.plan))
    operators[program.tasks[id].output] = operators_of(module, program.tasks[id]);
  Json values = Json::array();
  for (const ValueId id : program.values.ids()) {
    const Value& value = program.values[id];
    values.push_back(module.plan.storage[id] ? Json{{"name", value.name},
                                                    {"operators", operators[id]},
                                                    {"rows", value.rows},
                                                    {"bytes", value.size_bytes()},
                                                    {"persists", value.state.has_value()}}
                                             : Json());
  }
  return values;
}

const char* name_of(Buffer::Kind kind) {
  switch (kind) {
    case Buffer::Kind::rows: return "rows";
    case Buffer::Kind::scratch: return "scratch";
    case Buffer::Kind::state: return "state";
    case Buffer::Kind::weights: return "weights";
  }
  return "";
}

// There may be tens of thousands of buffers and steps, so they are arrays, which plan.js takes apart.
Json buffers_json(const Module& module) {
  Json by_memory = Json::object();
  for (const BufferPiece& piece : buffer_pieces(module)) {
    const Buffer& buffer = *piece.buffer;
    by_memory[module.plan.memories[piece.memory].name].push_back(
        {index_of(buffer.value), name_of(buffer.kind), buffer.times.first, buffer.times.end,
         piece.offset_bytes, piece.bytes, buffer.rows.first, buffer.rows.end});
  }
  return by_memory;
}

Json steps_json(const Module& module) {
  Json by_cascade = Json::array();
  for (const Cascade& cascade : module.plan.cascades) {
    Json steps = Json::array();
    for (const Step& step : cascade.steps)
      steps.push_back({index_of(module.program.tasks[step.task].output), step.rows.first, step.rows.end});
    by_cascade.push_back(std::move(steps));
  }
  return by_cascade;
}

Json ports_json(const std::vector<Port>& ports) {
  Json array = Json::array();
  for (const Port& port : ports)
    array.push_back({{"tensor", index_of(port.tensor)}, {"value", index_of(port.value)}});
  return array;
}

Json wiring_json(const Graph& graph) {
  Json nodes = Json::array();
  for (const Node& node : graph.nodes) nodes.push_back({{"inputs", node.inputs}, {"outputs", node.outputs}});
  return nodes;
}

}  // namespace

std::string report_html(const Compilation& compilation, const Report& report, std::string_view title) {
  const Module module = compilation.module();
  const Json plan = {{"title", title.empty() ? report.name : std::string(title)},
                     {"flags", flags_of(compilation.options)},
                     {"limits", limits_json(compilation.options)},
                     {"values", values_json(module)},
                     {"buffers", buffers_json(module)},
                     {"steps", steps_json(module)},
                     {"inputs", ports_json(module.program.inputs)},
                     {"outputs", ports_json(module.program.outputs)},
                     {"wiring", wiring_json(compilation.imported)}};
  return web_page({"elements.js", "focus.js", "table.js", "plan.js", "verdict.js", "timeline.js", "graph.js",
                   "frontier.js", "report.js"},
                  fmt::format(R"({{"report": {}, "plan": {}}})", to_json(report),
                              plan.dump(-1, ' ', true, Json::error_handler_t::replace)));
}

std::string report_html(const Compilation& compilation, std::string_view title) {
  Report report = report_of(compilation);
  report.frontier = frontier_of(compilation);
  return report_html(compilation, report, title);
}

}  // namespace snugc
