#include "compiler/flash.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "emit/footprint.h"
#include "kernels/coded.h"
#include "ops/ops.h"
#include "ops/samples.h"

namespace snugc {
namespace {

using Coding = Thrift::Coding;
using Routines = Thrift::Routines;

// Prices count in the model's own cycles for each of its bytes. At 1, 1% of its flash is worth 1% of its
// time.
constexpr double usual_price = 1.0 / 32;
constexpr int rung_count = 20;  // two to each doubling, from twice that
constexpr int most_tuned_rungs = 15;
constexpr int64_t usual_code_bytes = 16 << 10;
// Another compiler or C library may take a little more than the estimate, so some spare is worth some time.
constexpr int64_t spare_bytes = 1024;
constexpr int64_t spare_time_percent = 108;

// If there is no budget for RAM, these shares of the usual may go to taller bands, shorter tables and
// unpacked weights.
constexpr int64_t bands_ram_percent = 114;
constexpr int64_t tables_ram_percent = 120;
constexpr int64_t unpacking_ram_percent = 125;
// Less would not pay for the code that unpacks.
constexpr int64_t least_coded_saving_bytes = 4096;
// Coded weights are held in memory while compiling.
constexpr int64_t most_coded_bytes = 32 << 20;

struct Weights {
  int64_t bytes = 0;
  int64_t codable_bytes = 0;
};

// Of the layers. What may be stored once is counted once.
Weights weights_of(const Graph& graph, bool surveys) {
  Weights total;
  std::set<std::pair<int64_t, std::vector<uint8_t>>> seen;
  for (const Node& node : graph.nodes) {
    if (!is_one_of<Conv, DepthwiseConv, TransposedConv, Dense>(node.op)) continue;
    const Tensor& weights = graph.input(node, 1);
    if (!weights.constant) continue;
    const std::optional<std::vector<uint8_t>> sample = surveys ? sample_of(*weights.constant) : std::nullopt;
    if (sample && !seen.emplace(weights.size_bytes(), *sample).second) continue;
    total.bytes += weights.size_bytes();
    if (sample && has_half_size(*weights.constant, weights.type == DType::float32))
      total.codable_bytes += weights.size_bytes();
  }
  return total;
}

struct Limit {
  int64_t bytes = 0;
  std::string name;
};

std::optional<Limit> limit_of(const CompileOptions& options) {
  const MemorySpec& flash =
      *std::ranges::find(options.target.hierarchy.memories, true, &MemorySpec::read_only);
  const std::optional<int64_t> budget_bytes = options.flash_budget_bytes;
  if (budget_bytes && *budget_bytes < flash.size_bytes.value_or(INT64_MAX))
    return Limit{*budget_bytes, "flash"};
  return flash.size_bytes ? std::optional(Limit{*flash.size_bytes, flash.name}) : std::nullopt;
}

CompileOptions at_rung(const Compilation& usual, int64_t usual_bytes, int rung, Routines routines) {
  CompileOptions options = usual.options;
  const auto cycles = static_cast<double>(total_cycles(usual.plan));
  Thrift& thrift = options.lowering.thrift;
  // Doubling is exact, so every machine gets the same prices.
  thrift.byte_cycles =
      std::ldexp(rung % 2 == 0 ? 2 : 3, rung / 2) * usual_price * cycles / static_cast<double>(usual_bytes);
  thrift.routines = rung + 1 < rung_count ? routines : Routines::plain;
  if (thrift.coding == Coding::never && weights_of(usual.graph, false).bytes <= most_coded_bytes)
    thrift.coding = Coding::if_it_pays;
  options.planning.flash_byte_cycles = thrift.byte_cycles;
  const bool unpacks = thrift.coding != Coding::never &&
                       weights_of(usual.graph, true).codable_bytes / 2 >= least_coded_saving_bytes;
  const int64_t ram_bytes = usual.plan.memories[arena_memory].bytes;
  options.planning.ample_bytes = ram_bytes * (unpacks ? unpacking_ram_percent : bands_ram_percent) / 100;
  options.planning.ample_for_tables_bytes =
      ram_bytes * (unpacks ? unpacking_ram_percent : tables_ram_percent) / 100;
  return options;
}

// There may be no room to unpack weights.
std::optional<int64_t> build_within_ram(Compilation& result, const Build& build) {
  const std::optional<int64_t> bytes = build(result);
  const auto unpacks = [](const Task& task) { return std::ranges::any_of(task.kernels, has_coded_weights); };
  if (bytes || std::ranges::none_of(result.program.tasks, unpacks)) return bytes;
  result.options.lowering.thrift.coding = Coding::never;
  return build(result);
}

// Replaces the usual plan with the fastest within the limit, or else the smallest. Returns its flash.
int64_t search_prices(Compilation& result, int64_t usual_bytes, int64_t limit_bytes, const Build& build) {
  const Compilation usual = result;
  const auto standing = [&](const Compilation& each, int64_t bytes) {
    return std::pair(std::max(bytes, limit_bytes), total_cycles(each.plan));
  };
  auto best = standing(usual, usual_bytes);
  int64_t best_bytes = usual_bytes;
  // Gives the lowest that fits, or the end.
  const auto bisect = [&](Range rungs, Routines routines) {
    while (!rungs.empty()) {
      const int64_t rung = rungs.first + rungs.size() / 2;
      Compilation trial = {at_rung(usual, usual_bytes, static_cast<int>(rung), routines), usual.imported,
                           usual.graph};
      const std::optional<int64_t> bytes = build_within_ram(trial, build);
      rungs = bytes && *bytes <= limit_bytes ? Range{rungs.first, rung} : Range{rung + 1, rungs.end};
      if (!bytes || standing(trial, *bytes) >= best) continue;
      best = standing(trial, *bytes);
      best_bytes = *bytes;
      result = std::move(trial);
    }
    return rungs.end;
  };
  // The routines that layers share are all brief or all tuned, since any mixture would need both.
  bisect({bisect({0, rung_count}, Routines::brief), most_tuned_rungs}, Routines::tuned);
  return best_bytes;
}

}  // namespace

CompileOptions with_usual_thrift(CompileOptions options, const Graph& graph) {
  Thrift& thrift = options.lowering.thrift;
  if (const std::optional<uint64_t> seed = options.planning.random_seed) {
    thrift = {*seed % 3 == 0 ? Routines::brief : Routines::tuned, 0,
              *seed % 5 == 0 ? Coding::never : Coding::always};
    return options;
  }
  const bool wants_speed = options.planning.goal == PlanOptions::Goal::speed;
  if (wants_speed || !options.target.cpu->runs_from_flash) return options;
  const int64_t weights_bytes = weights_of(graph, false).bytes;
  int64_t macs = 0;
  for (const Node& node : graph.nodes) macs += count_macs(graph, node);
  thrift.byte_cycles =
      usual_price * static_cast<double>(macs) / static_cast<double>(weights_bytes + usual_code_bytes);
  // Given a budget, the user has said how small is small enough.
  if (weights_bytes > most_coded_bytes || options.flash_budget_bytes || options.weights.updatable ||
      options.target.npu)
    return options;
  if (weights_of(graph, true).codable_bytes / 2 >= least_coded_saving_bytes) thrift.coding = Coding::always;
  return options;
}

void check_weights_fit(const Graph& graph, const CompileOptions& options) {
  const std::optional<Limit> limit = limit_of(options);
  // An NPU compresses them.
  if (!limit || options.target.npu || weights_of(graph, false).bytes <= limit->bytes) return;
  const Weights weights = weights_of(graph, true);
  const int64_t bytes = weights.bytes - weights.codable_bytes / 2;
  if (bytes <= limit->bytes) return;
  fail(Fault::does_not_fit,
       "the model does not fit in the {} bytes of {}; its weights alone take at least {}",
       with_commas(limit->bytes), limit->name, with_commas(bytes));
}

void fit_flash(Compilation& result, const Build& build) {
  const std::optional<Limit> limit = limit_of(result.options);
  const std::optional<int64_t> usual_bytes = build_within_ram(result, build);
  if (!limit || !usual_bytes || *usual_bytes <= limit->bytes) return;

  const Compilation usual = result;
  const int64_t bytes = search_prices(result, *usual_bytes, limit->bytes, build);
  const int64_t roomy_bytes = limit->bytes - spare_bytes;
  if (bytes > limit->bytes || bytes <= roomy_bytes) return;
  Compilation roomy = usual;
  if (search_prices(roomy, *usual_bytes, roomy_bytes, build) <= roomy_bytes &&
      100 * total_cycles(roomy.plan) <= spare_time_percent * total_cycles(result.plan))
    result = std::move(roomy);
}

void check_flash(const Compilation& result) {
  const std::optional<Limit> limit = limit_of(result.options);
  if (!limit || flash_bytes(result.module(), footprint_of(result.module())) <= limit->bytes) return;
  const Report report = make_report(result.module(), result.imported, 0);
  const bool tables_decide = report.flash_bytes - report.footprint.table_bytes <= limit->bytes;
  fail(Fault::does_not_fit,
       "the model does not fit in the {} bytes of {}; the smallest plan found needs {} (--flash {})\n  {}\n  "
       "{}{}",
       with_commas(limit->bytes), limit->name, with_commas(report.flash_bytes), report.flash_bytes,
       flash_parts_text(report), trimmed(flash_shares_text(report)),
       tables_decide ? "\n  With more RAM, as --ram gives it, the schedule is often shorter." : "");
}

}  // namespace snugc
