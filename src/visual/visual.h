// Results as pictures: web pages, and graphs for Graphviz.
#pragma once

#include <string>
#include <string_view>

#include "compiler/compiler.h"
#include "explore/explore.h"

namespace snugc {

// Each stands near the start of every file of its kind.
constexpr std::string_view page_mark = "<title>snugc</title>";
constexpr std::string_view dot_mark =
    "digraph model {\n  graph [fontname=\"Helvetica\", fontsize=11, fontcolor=\"#39465a\"";
constexpr std::string_view svg_mark = "<!-- Title: model Pages:";

// One page that needs no other file and no network. `title` heads it, and is usually the model's file
// name. The first form plans the frontier; the second draws `report.frontier` if it is there.
std::string report_html(const Compilation& compilation, std::string_view title);
std::string report_html(const Compilation& compilation, const Report& report, std::string_view title);

// Such a page for an accelerator.
std::string exploration_html(const Exploration& exploration);

// And for a sweep, from {"columns": [...], "rows": [{...}]}.
std::string sweep_html(const std::string& table_json);

// Graphviz source: the operators and tensors of a graph, or the tasks of a plan within their cascades.
std::string graph_dot(const Graph& graph);
std::string plan_dot(const Compilation& compilation);

// Runs Graphviz's `dot`. Throws Fault::invalid if it is not installed.
std::string dot_to_svg(const std::string& dot);

}  // namespace snugc
