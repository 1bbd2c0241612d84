#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/model_flags.h"
#include "visual/visual.h"

namespace snugc {
namespace {

namespace fs = std::filesystem;

struct Arguments {
  ModelArguments model;
  bool json = false;
  bool frontier = false;
  std::optional<fs::path> html;
  std::optional<fs::path> graph;
  std::string graph_view;  // empty for the default
};

bool has_extension(const fs::path& path, std::string_view upper_case) {
  return to_upper(path.extension().string()) == upper_case;
}

void check_files(const Arguments& arguments) {
  if (arguments.html) check_destination("--html", *arguments.html, arguments.model.path, page_mark);
  if (!arguments.graph) {
    if (!arguments.graph_view.empty()) fail(Fault::invalid, "--graph-view needs --graph FILE");
    return;
  }
  const fs::path& graph = *arguments.graph;
  check_destination("--graph", graph, arguments.model.path,
                    has_extension(graph, ".SVG") ? svg_mark : dot_mark);
  if (!has_extension(graph, ".SVG") && !has_extension(graph, ".DOT"))
    fail(Fault::invalid, "--graph writes a .svg or a .dot file, not '{}'", printable(graph.string()));
  if (arguments.html == graph) fail(Fault::invalid, "--html and --graph name the same file");
}

std::string graph_text(const Compilation& compilation, const Arguments& arguments) {
  const std::string dot =
      arguments.graph_view == "imported" ? graph_dot(compilation.imported) : plan_dot(compilation);
  return has_extension(arguments.graph.value_or(""), ".SVG") ? dot_to_svg(dot) : dot;
}

int execute(const Arguments& arguments) {
  check_files(arguments);
  const ModelArguments& model = arguments.model;
  const Compilation compilation = compile_model(model, arguments.json ? stderr : stdout);
  Report report = report_of(compilation);
  if (arguments.frontier || arguments.html) report.frontier = frontier_of(compilation);

  std::vector<std::pair<fs::path, std::string>> files;
  if (arguments.html) {
    files.emplace_back(*arguments.html,
                       report_html(compilation, report, fs::path(model.path).filename().string()));
  }
  if (arguments.graph) files.emplace_back(*arguments.graph, graph_text(compilation, arguments));
  check_unchanged(compilation.imported.files);
  for (const auto& [path, content] : files) write_file(path, content);

  if (!arguments.frontier) report.frontier.clear();
  if (arguments.json) {
    fmt::print("{}", to_json(report));
  } else if (model.dumps.empty()) {
    fmt::print("{}", arguments.frontier ? summary_text(report) + "\n" + frontier_text(report)
                     : files.empty()    ? full_text(report)
                                        : summary_text(report));
    for (const auto& file : files) fmt::print("Wrote {}\n", printable(file.first.string()));
  }
  return 0;
}

}  // namespace

Command analyze_command() {
  const auto arguments = std::make_shared<Arguments>();
  const Flags own = {
      {"--json", "", "Print report.json instead of tables", set(arguments->json)},
      {"--frontier", "", "Print RAM against time, from the smallest plan to the fastest",
       set(arguments->frontier)},
      {"--html", "FILE", "Write the report as one web page, which works offline",
       [arguments](const std::string& path) { arguments->html = path; }},
      {"--graph", "FILE", "Draw the graph: a .svg, which needs Graphviz, or its source, a .dot",
       [arguments](const std::string& path) { arguments->graph = path; }},
      {"--graph-view",
       "VIEW",
       "planned: kernels within their cascades (default); imported: the model's operators",
       store(arguments->graph_view),
       {"planned", "imported"}}};
  return {"analyze",
          "Print RAM, flash, MACs, and what sets the peak",
          model_flags(arguments->model) + own,
          [arguments] { return execute(*arguments); },
          {"snugc analyze model.tflite --target cortex-m4",
           "snugc analyze model.tflite --stream-input --frontier",
           "snugc analyze model.onnx --html report.html --graph plan.svg"}};
}

}  // namespace snugc
