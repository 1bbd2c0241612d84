// The whole flow, from a graph to a verified plan.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "emit/emit.h"
#include "graph/graph.h"
#include "lower/lower.h"
#include "plan/plan.h"
#include "planner/planner.h"
#include "report/report.h"

namespace snugc {

struct CompileOptions {
  std::string name = "net";
  Target target = find_target("host");
  LowerOptions lowering;
  PlanOptions planning;
  WeightOptions weights;
  std::optional<int64_t> flash_budget_bytes;
  bool eager_constants = false;
  bool inlines_assembly = false;
  std::string scope = "graph";  // starts the names of the functions for branches and loops
};

struct Compilation {
  CompileOptions options;
  Graph imported;
  Graph graph;  // simplified
  Functions functions;
  Program program;
  Plan plan;

  Module module() const {
    return {options.name, options.target, graph, program, plan, options.weights, options.inlines_assembly};
  }
};

// Called after each stage, with its name and a way to get its result as text.
using StageObserver = std::function<void(std::string_view stage, const std::function<std::string()>& text)>;
const std::vector<std::string>& stage_names();

// Throws Fault::does_not_fit, with the least size that does fit and what sets it.
Compilation compile(Graph imported, const CompileOptions& options, const StageObserver& observe = {});

Report report_of(const Compilation& compilation);

// The plans that budgets would give for the same model and options.
std::vector<FrontierPoint> frontier_of(const Compilation& compilation);

}  // namespace snugc
