#include "compiler/compiler.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "compiler/constants.h"
#include "compiler/flash.h"
#include "compiler/sliding.h"
#include "emit/footprint.h"
#include "emit/payloads.h"
#include "emit/weights_file.h"
#include "ethos/npu.h"
#include "ops/ops.h"
#include "plan/pace.h"
#include "planner/constants.h"
#include "simplify/simplify.h"
#include "verify/verify.h"

namespace snugc {
namespace {

// Two slices at once leave most of the nearest memory to activations.
int64_t weight_slice_bytes(const CompileOptions& options) {
  constexpr int64_t slices_in_memory = 6;
  const Hierarchy& hierarchy = options.target.hierarchy;
  const std::optional<int64_t> size_bytes = nearest_memory(hierarchy).size_bytes;
  const bool is_read_again = std::ranges::any_of(
      hierarchy.memories, [](const MemorySpec& memory) { return memory.cache.has_value(); });
  const bool pays =
      (hierarchy.has_dma || is_read_again) && has_slow_constants(hierarchy) && options.planning.cascades;
  return pays && size_bytes ? *size_bytes / slices_in_memory : options.lowering.weight_slice_bytes;
}

// Invalidating a copy's destination in the cache must not discard a neighbour's bytes.
CompileOptions with_copies_on_cache_lines(CompileOptions options) {
  Hierarchy& hierarchy = options.target.hierarchy;
  MemorySpec& nearest = *std::ranges::find(hierarchy.memories, false, &MemorySpec::read_only);
  if (has_slow_constants(hierarchy) && !options.target.npu)
    nearest.alignment_bytes = std::max(nearest.alignment_bytes, options.target.cpu->cache_line_bytes);
  options.planning.hierarchy = hierarchy;
  return options;
}

// An NPU's sums do not outlive an operation, so it has no fused blocks. Nor is it offered repeated
// arithmetic.
CompileOptions suited_to_npu(CompileOptions options) {
  if (!options.target.npu) return options;
  for (const auto& [is_set, flag] :
       {std::pair(options.planning.external_io, "--external-io"),
        {options.lowering.line_rate_hz.has_value(), "--line-rate"},
        {options.weights.updatable, "--updatable"},
        {options.weights.in_file, "--weights bin"},
        {options.lowering.weight_layout != WeightLayout::native, "--weight-layout"}}) {
    if (is_set) fail(Fault::invalid, "{} does not go with --npu", flag);
  }
  options.lowering.fuse = options.lowering.recompute = false;
  return options;
}

// Only a budget can make the planner repeat arithmetic, so without one it is not offered the chance.
LowerOptions lowering_for(const CompileOptions& options, bool has_budget) {
  LowerOptions lowering = options.lowering;
  lowering.separate_outputs = options.planning.external_io;
  lowering.fuse = lowering.fuse && options.planning.cascades;
  lowering.recompute = lowering.recompute && options.planning.cascades && has_budget;
  if (lowering.weight_layout == WeightLayout::native && !options.target.npu)
    lowering.weight_slice_bytes = weight_slice_bytes(options);
  lowering.updatable = options.weights.updatable;
  return lowering;
}

Functions compile_functions(const Graph& graph, CompileOptions options);

// The search sees no wait for far RAM or for a copy, so it may have to allow for more than the headroom. In
// the end every row has a place from the start, which keeps any pace.
Plan plan_in_pace(Program& program, const PlanOptions& options) {
  while (true) {
    Plan plan = plan_program(program, options);
    if (!program.pace || keeps_pace(program, plan)) return plan;
    int64_t& percent = program.pace->planned_percent;
    percent += (100 + percent) / 8 + (percent - program.pace->headroom_percent);
    invariant(percent < INT32_MAX, "a plan that holds every row keeps pace");
  }
}

// A target's sizes become a budget only if the goal alone does not fit them.
void lower_and_plan(Compilation& result) {
  CompileOptions options = result.options;
  result.functions = compile_functions(result.graph, options);
  while (true) {
    const bool has_budget = options.planning.budget_bytes || options.planning.random_seed;
    result.program = lower(result.graph, options.target, lowering_for(options, has_budget), result.functions);
    result.plan = plan_in_pace(result.program, options.planning);
    const auto is_full = [&](MemoryId id) { return overflows(result.plan.memories[id]); };
    if (has_budget || std::ranges::none_of(writable_memories(result.plan), is_full)) return;
    options.planning.budget_bytes = nearest_memory(options.target.hierarchy).size_bytes;
    if (!options.planning.budget_bytes) return;
  }
}

bool fits(const Compilation& result) {
  const int64_t arena_bytes = result.plan.memories[arena_memory].bytes;
  const auto is_full = [&](MemoryId id) { return overflows(result.plan.memories[id]); };
  return arena_bytes <= result.options.planning.budget_bytes.value_or(arena_bytes) &&
         std::ranges::none_of(writable_memories(result.plan), is_full);
}

// What does not fit dedicated SRAM goes to the memory behind it, the largest values first.
void spill_from_dedicated_sram(Compilation& result) {
  if (!result.options.target.npu || !result.options.target.npu->has_far_arena()) return;
  int64_t bytes = result.plan.memories[arena_memory].bytes;
  for (; !fits(result) && bytes > 0; bytes /= 2) {
    const auto must_move = [&](const Value& value) {
      return !value.constant && !value.is_far && value.size_bytes() > bytes / 2;
    };
    if (std::ranges::none_of(result.program.values, must_move)) continue;
    result.options.lowering.most_near_bytes = bytes / 2;
    lower_and_plan(result);
  }
}

// The driver cleans and invalidates whole memories, so each starts a cache line.
void prepare_for_driver(Compilation& result) {
  add_payloads(result.program, result.plan);
  for (const MemoryId id : writable_memories(result.plan)) {
    int64_t& bytes = result.plan.memories[id].alignment_bytes;
    bytes = std::max(bytes, result.options.target.cpu->cache_line_bytes);
  }
}

// A fused block's kernels run on top of its own frames, which within a branch or around a large kernel may be
// more stack than the CPU should have to give. Then the model does without, if it still fits.
void keep_stack_small(Compilation& result) {
  constexpr int64_t overestimate_bytes = 136;  // of a fused block, at least
  const auto stack_bytes = [](const Compilation& each) { return footprint_of(each.module()).stack_bytes; };
  const std::optional<int64_t> most_bytes = result.options.target.cpu->most_stack_bytes;
  if (!most_bytes || !result.options.lowering.fuse || stack_bytes(result) <= *most_bytes + overestimate_bytes)
    return;
  Compilation unfused{result.options, result.imported, result.graph};
  unfused.options.lowering.fuse = false;
  lower_and_plan(unfused);
  if (fits(unfused) && stack_bytes(unfused) < stack_bytes(result)) result = std::move(unfused);
}

void lay_out_constants(Compilation& result) {
  const CompileOptions& options = result.options;
  share_weights_of_one_origin(result.program, result.plan);
  if (options.eager_constants) materialize(result.program, result.plan);
  if (!options.weights.updatable) share_equal_constants(result.program, result.plan);
  // Sticks are for a big-endian CPU, and code for no CPU in particular must run here too.
  const FileLayout file = {
      weights_head_bytes(result.module()), weights_seal_bytes,
      options.lowering.weight_layout == WeightLayout::zdnn && !options.target.cpu->board};
  place_constants(result.program, result.plan, options.weights.in_file ? file : FileLayout{});
}

// An NPU's commands are in flash too.
std::optional<int64_t> build(Compilation& result) {
  lower_and_plan(result);
  spill_from_dedicated_sram(result);
  keep_stack_small(result);
  lay_out_constants(result);
  if (!fits(result)) return std::nullopt;
  verify(result.program, result.plan);
  if (result.program.npu) prepare_for_driver(result);
  return flash_bytes(result.module(), footprint_of(result.module()));
}

void check_fit(const Compilation& result) {
  const auto peak = [&] {
    const Report report = report_of(result);
    std::string text(trimmed(peak_text(report)));
    if (!report.pace) return text;
    return fmt::format(
        "It cannot keep pace with {:g} rows a second in less. A lower --line-rate or a faster --clock "
        "shortens the "
        "backlog.\n{}",
        report.pace->line_rate_hz, text);
  };
  for (const Memory& memory : result.plan.memories) {
    if (!overflows(memory) || memory.kind == Memory::Kind::constants) continue;
    fail(Fault::does_not_fit,
         "the model does not fit in the {} bytes of {}; the smallest plan found needs {} there\n{}",
         with_commas(memory.spec.size_bytes.value_or(0)), memory.name, with_commas(memory.bytes), peak());
  }
  const std::optional<int64_t> budget_bytes = result.options.planning.budget_bytes;
  const int64_t arena_bytes = result.plan.memories[arena_memory].bytes;
  if (!budget_bytes || arena_bytes <= *budget_bytes) return;
  fail(Fault::does_not_fit,
       "the model does not fit in {} bytes; the smallest plan found needs {} (--ram {})\n{}",
       with_commas(*budget_bytes), with_commas(arena_bytes), arena_bytes, peak());
}

// A chip usually has more RAM than the default plan takes, and half as much again often buys much.
std::optional<std::string> roomier_note(const Compilation& result) {
  constexpr int64_t round_bytes = 1024, most_time_percent = 92;
  PlanOptions options = result.options.planning;
  if (!result.options.target.clock_hz || !options.cascades) return std::nullopt;
  options.budget_bytes = round_up(result.plan.memories[arena_memory].bytes * 3 / 2 + 1, round_bytes);
  options.periods = false;
  if (options.budget_bytes > nearest_memory(options.hierarchy).size_bytes) return std::nullopt;
  const int64_t cycles = total_cycles(plan_program(result.program, options));
  if (100 * cycles >= most_time_percent * total_cycles(result.plan)) return std::nullopt;
  return fmt::format("With --ram {}K it takes {}% less time.", *options.budget_bytes / round_bytes,
                     100 - 100 * cycles / total_cycles(result.plan));
}

// Short steps cost an NPU far more than a CPU, so the least RAM may be a poor bargain.
std::optional<std::string> fastest_npu_note(const Compilation& result) {
  constexpr int64_t most_time_percent = 80;
  PlanOptions options = result.options.planning;
  options.goal = PlanOptions::Goal::speed;
  const Plan fastest = plan_program(result.program, options);
  if (100 * total_cycles(fastest) >= most_time_percent * total_cycles(result.plan)) return std::nullopt;
  return fmt::format("--optimize speed takes {}% less time, in {} bytes. --ram gives the plans in between.",
                     100 - 100 * total_cycles(fastest) / total_cycles(result.plan),
                     with_commas(fastest.memories[arena_memory].bytes));
}

// What more RAM would buy, where the plan took the least only because nothing else was asked for.
std::optional<std::string> speed_note(const Compilation& result) {
  const PlanOptions& options = result.options.planning;
  if (options.goal != PlanOptions::Goal::size || options.budget_bytes || options.band_rows ||
      options.random_seed)
    return std::nullopt;
  return result.program.npu ? fastest_npu_note(result) : roomier_note(result);
}

std::optional<IoCost> io_cost_of(const Compilation& result) {
  const PlanOptions& planning = result.options.planning;
  if (!planning.preserve_inputs && !planning.external_io) return std::nullopt;
  PlanOptions without = planning;
  without.preserve_inputs = without.external_io = false;
  IoCost cost{planning.external_io ? "--external-io" : "--preserve-input",
              least_live_bytes(result.program, planning), least_live_bytes(result.program, without)};
  for (const Memory& memory : result.plan.memories)
    cost.external_bytes += memory.kind == Memory::Kind::caller ? memory.bytes : 0;
  return cost;
}

// A graph within a branch or a loop is a model of its own, whose inputs and outputs are its caller's.
Functions compile_functions(const Graph& graph, CompileOptions options) {
  const std::string scope = options.scope;
  options.lowering.stream_inputs = options.lowering.stream_outputs = false;
  options.lowering.line_rate_hz.reset();
  options.planning.external_io = true;
  options.planning.whole_storages = options.planning.periods = false;
  options.flash_budget_bytes.reset();
  options.target.hierarchy = {};
  options.target.cycle_scale = 1;  // its caller's applies
  options.target.npu.reset();
  options.weights.in_file = false;
  if (std::exchange(options.planning.budget_bytes, std::nullopt))
    options.planning.goal = PlanOptions::Goal::size;
  Functions functions;
  for (const Node& node : graph.nodes) {
    for (const Graph* inner : subgraphs_of(node.op)) {
      if (functions.contains(inner)) continue;
      options.scope = fmt::format("{}_{}", scope, functions.size());
      const auto compiled = std::make_shared<const Compilation>(compile(*inner, options));
      functions.emplace(inner, as_function(compiled->module(), options.scope, compiled));
    }
  }
  return functions;
}

std::string schedule_source(const Compilation& result) {
  const std::vector<GeneratedFile> files = emit_c(result.module());
  return text_of(*std::ranges::find(files, result.options.name + ".c", &GeneratedFile::name));
}

}  // namespace

const std::vector<std::string>& stage_names() {
  static const std::vector<std::string> names = {"import",  "simplify", "lower",  "schedule", "place",
                                                 "buffers", "allocate", "verify", "emit"};
  return names;
}

Compilation compile(Graph imported, const CompileOptions& options, const StageObserver& observe) {
  const auto show = [&](std::string_view stage, const std::function<std::string()>& text) {
    if (observe) observe(stage, text);
  };
  check_module_name(options.name);
  Compilation result{with_copies_on_cache_lines(suited_to_npu(options)), std::move(imported)};
  show("import", [&] { return to_text(result.imported); });

  result.graph = simplify(result.imported, !options.weights.updatable);
  if (options.lowering.stream_outputs) transpose_outputs_last(result.graph);
  if (options.eager_constants) materialize(result.graph);
  if (!result.graph.window) show("simplify", [&] { return to_text(result.graph); });
  if (options.scope == CompileOptions().scope)
    result.options = with_usual_thrift(result.options, result.graph);

  check_weights_fit(result.graph, result.options);
  if (result.graph.window) {
    choose_kept_rows(result, [](Compilation& form) {
      fit_flash(form, build);
      return fits(form);
    });
    show("simplify", [&] { return to_text(result.graph); });
  } else {
    fit_flash(result, build);
  }
  show("lower", [&] { return to_text(result.program); });
  show("schedule", [&] { return schedule_text(result.program, result.plan); });
  show("place", [&] { return placement_text(result.program, result.plan); });
  show("buffers", [&] { return buffers_text(result.program, result.plan); });
  show("allocate", [&] { return allocation_text(result.program, result.plan); });
  check_unchanged(result.imported.files);
  check_fit(result);
  show("verify", [] { return "every read finds what its producer wrote, aligned and in bounds\n"; });
  check_flash(result);
  show("emit", [&] { return schedule_source(result); });
  return result;
}

Report report_of(const Compilation& compilation) {
  Report report = make_report(compilation.module(), compilation.imported,
                              layerwise_bytes(compilation.program, compilation.options.planning));
  report.io_cost = io_cost_of(compilation);
  if (const std::optional<std::string> note = speed_note(compilation)) report.notes.push_back(*note);
  for (const GeneratedFile& file : emit_c(compilation.module())) report.files.push_back(file.name);
  return report;
}

std::vector<FrontierPoint> frontier_of(const Compilation& compilation) {
  const CompileOptions& options = compilation.options;
  const auto lowered = [&](bool has_budget) {
    Program program =
        lower(compilation.graph, options.target, lowering_for(options, has_budget), compilation.functions);
    if (program.pace) program.pace->planned_percent = compilation.program.pace.value().planned_percent;
    return program;
  };
  std::vector<FrontierPoint> points = plan_frontier(lowered(true), options.planning);
  // The default plan comes from a search of its own, which may find what no budget's does.
  PlanOptions usual = options.planning;
  if (usual.budget_bytes || usual.goal != PlanOptions::Goal::size) {
    usual.budget_bytes.reset();
    usual.goal = PlanOptions::Goal::size;
    const Program program = lowered(false);
    add_point(points, program, plan_program(program, usual));
  }
  add_point(points, compilation.program, compilation.plan);
  return points;
}

}  // namespace snugc
