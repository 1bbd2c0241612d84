#include "base/file.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/model_flags.h"
#include "explore/explore.h"
#include "visual/visual.h"

namespace snugc {
namespace {

constexpr int64_t progress_parts = 1000;

struct Arguments {
  std::string path;
  ExploreOptions options;
  bool json = false;
  bool loops = false;
  std::optional<std::filesystem::path> html;
};

Exploration with_progress(const Arguments& arguments) {
  Progress progress("Mapping layers", progress_parts);
  ExploreOptions options = arguments.options;
  options.progress = [&, shown = int64_t{0}](int64_t done, int64_t total) mutable {
    const int64_t now = std::max(shown, done * progress_parts / total);
    progress.advance(now - std::exchange(shown, now));
  };
  return explore(arguments.path, options);
}

int execute(const Arguments& arguments) {
  if (arguments.html) check_destination("--html", *arguments.html, arguments.path, page_mark);
  const Exploration exploration = with_progress(arguments);
  if (arguments.html) write_file(*arguments.html, exploration_html(exploration));
  fmt::print("{}", arguments.json ? to_json(exploration) : to_text(exploration, arguments.loops));
  return 0;
}

}  // namespace

Flags explore_flags(ExploreOptions& options) {
  return {{.names = "--accelerator",
           .value = "FILE",
           .help = "ZigZag's hardware YAML",
           .take = [&](const std::string& path) { options.accelerator = path; },
           .required = true},
          {"--mapping", "FILE", "ZigZag's mapping YAML (default: each layer's unrolling is searched for)",
           [&](const std::string& path) { options.mapping = path; }},
          {"--set",
           "NAME=VALUE",
           "Change a figure of the accelerator, as in sram.size=256KiB or array.sizes=16x16",
           [&](const std::string& change) { options.overrides.push_back(parse_override(change)); },
           {},
           Flag::Count::repeated},
          {"--objective",
           "GOAL",
           "latency (default), energy, or their product, edp",
           [&](const std::string& name) { options.objective = parse_objective(name); },
           {"latency", "energy", "edp"}},
          {"--locality",
           "KIND",
           "What may stay on the chip: off, nothing; layers, whole tensors; cascades, bands too (default)",
           [&](const std::string& name) { options.locality = parse_locality(name); },
           {"off", "layers", "cascades"}},
          {"--compat",
           "TOOL",
           "zigzag: keep its accounting and search limits",
           set(options.zigzag_compatible),
           {"zigzag"}},
          {"--lpf-limit", "COUNT", "How many loop factors are permuted (default: 7; as ZigZag, 6)",
           [&](const std::string& count) {
             options.lpf_limit = static_cast<int>(parse_number("--lpf-limit", count, 100));
           }},
          {"--jobs", "COUNT", "Threads (default: one for each core)", [&](const std::string& count) {
             options.threads = static_cast<int>(parse_number("--jobs", count, 1024));
           }}};
}

Command explore_command() {
  const auto arguments = std::make_shared<Arguments>();
  ExploreOptions& options = arguments->options;
  Flags flags = import_flags(arguments->path, options.import);
  flags[0].help = "A .tflite or .onnx file, with or without weights, or ZigZag's workload YAML";
  const Flags own = {
      {"--loops", "", "Print each layer's loops and traffic, by operand and memory", set(arguments->loops)},
      {"--json", "", "Print JSON instead of tables", set(arguments->json)},
      {"--html", "FILE", "Write the result as one web page, which works offline",
       [arguments](const std::string& path) { arguments->html = path; }}};
  return {"explore",
          "Estimate a network's energy and latency on an accelerator",
          flags + explore_flags(options) + own,
          [arguments] { return execute(*arguments); },
          {"snugc explore model.onnx --accelerator tpu_like.yaml --objective energy",
           "snugc explore model.onnx --accelerator tpu_like.yaml --mapping map.yaml --compat zigzag "
           "--locality off"}};
}

}  // namespace snugc
