// A plan for TensorFlow Lite Micro, which runs the file's own operators on whole tensors.
#include <nlohmann/json.hpp>

#include "alloc/alloc.h"
#include "compiler/output.h"
#include "formats/formats.h"
#include "import/tflite/offline_plan.h"

namespace snugc {
namespace {

constexpr int64_t alignment_bytes = 16;
constexpr int64_t effort_steps = 100'000'000;

std::string report_json(const std::string& name, const OfflinePlan& plan) {
  using Json = nlohmann::ordered_json;
  const Json arena = {{"name", "arena"},
                      {"writable", true},
                      {"bytes", plan.arena_bytes},
                      {"live_peak_bytes", plan.live_peak_bytes}};
  const Json report = {{"format", 1},
                       {"generator", "snugc"},
                       {"name", name},
                       {"target", "tflite-micro"},
                       {"memories", Json::array({arena})},
                       {"files", Json::array({name + ".tflite"})}};
  return report.dump(2) + "\n";
}

}  // namespace

OfflinePlan write_planned_tflite(const SharedBytes& model, const std::string& name,
                                 const std::filesystem::path& directory) {
  check_module_name(name);
  const std::vector<tflite::ArenaUse> uses = tflite::arena_uses(model);
  std::vector<alloc::Group> groups;
  groups.reserve(uses.size());
  for (const tflite::ArenaUse& use : uses)
    groups.push_back(
        {{{use.times.first, use.times.end, 0, round_up(use.bytes, alignment_bytes)}}, alignment_bytes});
  const int64_t peak_bytes = alloc::peak_load_bytes(groups);
  const alloc::Solution solution = alloc::solve_and_check(groups, {peak_bytes, effort_steps});

  const auto write =
      [&model, prefix = tflite::offline_plan_prefix(model, uses, solution.offsets_bytes)](std::ostream& out) {
        out << prefix;
        write_bytes(out, view_constant(model));
      };
  const OfflinePlan plan{solution.height_bytes, peak_bytes};
  replace_generated_files(directory, {{name + ".tflite", write}}, report_json(name, plan));
  return plan;
}

}  // namespace snugc
