// A plan for TensorFlow Lite Micro, which runs the file's own operators on whole tensors.
#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "alloc/alloc.h"
#include "compiler/output.h"
#include "formats/formats.h"
#include "import/model_file.h"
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
                      {"live_peak_bytes", plan.live_peak_bytes},
                      {"earlier_bytes", plan.earlier_bytes}};
  const Json report = {{"format", 1},
                       {"generator", "snugc"},
                       {"name", name},
                       {"target", "tflite-micro"},
                       {"memories", Json::array({arena})},
                       {"files", Json::array({name + ".tflite"})}};
  return report.dump(2) + "\n";
}

using tflite::ArenaUse;

bool meet(const ArenaUse& a, const ArenaUse& b) { return !intersection(a.times, b.times).empty(); }

// With TFLM's own planner. It keeps the uses that have an offset there. The others each take the lowest gap,
// the largest first, and of equals the last.
int64_t tflm_height_bytes(std::vector<ArenaUse> uses) {
  std::ranges::reverse(uses);
  std::ranges::stable_sort(uses, {},
                           [](const ArenaUse& use) { return std::pair(!use.offset_bytes, -use.bytes); });
  std::multimap<int64_t, const ArenaUse*> placed;
  int64_t height_bytes = 0;
  for (const ArenaUse& use : uses) {
    int64_t offset_bytes = use.offset_bytes.value_or(0);
    for (auto other = placed.begin(); !use.offset_bytes && other != placed.end(); ++other) {
      if (!meet(use, *other->second)) continue;
      if (other->first - offset_bytes >= use.bytes) break;
      offset_bytes = std::max(offset_bytes, other->first + other->second->bytes);
    }
    placed.emplace(offset_bytes, &use);
    height_bytes = std::max(height_bytes, offset_bytes + use.bytes);
  }
  return height_bytes;
}

// A tensor and its reshapes are one buffer. So is an operator's scratch, which leaves TFLM one gap for all of
// it.
struct Buffers {
  std::vector<alloc::Group> groups;
  std::vector<size_t> group_of;  // each use

  explicit Buffers(const std::vector<ArenaUse>& uses) : group_of(uses.size()) {
    std::vector<int> order(uses.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int index) { return uses[index].times.first; });
    const ArenaUse* previous = nullptr;
    for (const int index : order) {
      const ArenaUse& use = uses[index];
      const bool follows_scratch =
          !use.tensor && previous && !previous->tensor && previous->times == use.times;
      const bool shares = use.reshapes && uses[*use.reshapes].times.first < use.times.first;
      if (!shares && !follows_scratch)
        groups.push_back({{{use.times.first, use.times.end}}, alignment_bytes});
      group_of[index] = shares ? group_of[use.reshapes.value_or(0)] : groups.size() - 1;
      alloc::Piece& piece = groups[group_of[index]].pieces[0];
      piece.size_bytes =
          follows_scratch ? piece.size_bytes + use.bytes : std::max(piece.size_bytes, use.bytes);
      piece.end_time = std::max(piece.end_time, use.times.end);
      previous = &use;
    }
  }
};

// A plan that a model came with may be older than its operators.
bool is_sound(const std::vector<ArenaUse>& uses, const Buffers& buffers) {
  for (size_t first = 0; first < uses.size(); ++first) {
    for (size_t second = 0; second < first; ++second) {
      const ArenaUse& a = uses[first];
      const ArenaUse& b = uses[second];
      if (!a.offset_bytes || !b.offset_bytes || !meet(a, b)) continue;
      if (*a.offset_bytes == *b.offset_bytes && buffers.group_of[first] == buffers.group_of[second]) continue;
      if (*a.offset_bytes < *b.offset_bytes + b.bytes && *b.offset_bytes < *a.offset_bytes + a.bytes)
        return false;
    }
  }
  return true;
}

}  // namespace

OfflinePlan write_planned_tflite(const std::filesystem::path& path, const std::string& name,
                                 const std::filesystem::path& directory) {
  check_module_name(name);
  FileStamps read;
  const SharedBytes model = read_model_file(path, &read);
  std::vector<ArenaUse> uses = tflite::arena_uses(model);
  for (ArenaUse& use : uses) use.bytes = round_up(use.bytes, alignment_bytes);
  const Buffers buffers(uses);
  const int64_t peak_bytes = alloc::peak_load_bytes(buffers.groups);
  const alloc::Solution solution = alloc::solve_and_check(buffers.groups, {peak_bytes, effort_steps});
  // The first of equals is taken, so a plan that gains nothing leaves every tensor to TFLM.
  std::vector<std::vector<ArenaUse>> plans = {uses, uses};
  for (size_t index = 0; index < uses.size(); ++index) {
    plans[0][index].offset_bytes.reset();
    if (uses[index].tensor) plans[1][index].offset_bytes = solution.offsets_bytes[buffers.group_of[index]];
  }
  if (is_sound(uses, buffers)) plans.push_back(uses);
  const std::vector<ArenaUse>& best = *std::ranges::min_element(plans, {}, tflm_height_bytes);

  const auto write = [&model, prefix = tflite::offline_plan_prefix(model, best)](std::ostream& out) {
    out << prefix;
    write_bytes(out, view_constant(model));
  };
  const int64_t arena_bytes = tflm_height_bytes(best);
  const OfflinePlan plan{tflm_height_bytes(uses), arena_bytes, std::min(peak_bytes, arena_bytes)};
  replace_generated_files(directory, {{name + ".tflite", write}}, report_json(name, plan), read);
  return plan;
}

}  // namespace snugc
