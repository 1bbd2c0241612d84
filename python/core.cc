// The library as snugc._core, which only the package calls. Options cross as the command's flags and results
// as its JSON, so that the two cannot come to mean different things.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "alloc/csv.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/run_model.h"
#include "cli/usage.h"
#include "import/import.h"
#include "visual/visual.h"

namespace snugc {
namespace {

namespace nb = nanobind;

using Settings = std::vector<std::pair<std::string, std::string>>;  // a flag and its value; a switch has ""

std::span<const uint8_t> view_of(const nb::bytes& bytes) {
  return {static_cast<const uint8_t*>(bytes.data()), bytes.size()};
}

void take_settings(const Flags& flags, const Settings& settings) {
  for (const auto& [name, value] : settings) {
    const auto flag = std::ranges::find_if(flags, [&wanted = name](const Flag& own) {
      return std::ranges::count(spellings_of(own), wanted) > 0;
    });
    if (flag == flags.end()) fail(Fault::invalid, "there is no option '{}' here", printable(name));
    if (flag->value.empty() != value.empty())
      fail(Fault::invalid, "{} {}", name, value.empty() ? "needs a value" : "is either true or false");
    flag->take(listed_choice(*flag, value));
  }
}

// With `content`, the path is only what messages call it. Call it with the GIL, and the result without.
auto importer(const std::string& path, const std::optional<nb::bytes>& content) {
  std::shared_ptr<Bytes> bytes;
  if (content) bytes = std::make_shared<Bytes>(view_of(*content).begin(), view_of(*content).end());
  return [path, bytes](const ImportOptions& options) {
    return bytes ? import_model({*bytes, bytes}, path, options) : import_model(path, options);
  };
}

struct Planned {
  Compilation compilation;
  FormatOptions format;
};

Planned plan(const std::string& path, const std::optional<nb::bytes>& content,
             const std::optional<std::string>& name, const Settings& settings) {
  const auto read = importer(path, content);
  const nb::gil_scoped_release unlocked;
  ModelArguments model;
  FormatOptions format;
  take_settings(model_flags(model) + format_flags(format), settings);
  if (format.format == FormatOptions::Format::tflite)
    fail(Fault::invalid, "only the command writes the format tflite");
  const CompileOptions options = options_of(model, format, name.value_or(default_name(format, path)));
  Graph graph = read(model.import);
  check_model(graph, format);
  return {compile(std::move(graph), options), format};
}

std::string report_json(const Planned& planned, bool with_frontier) {
  Report report = report_of(planned.compilation);
  if (with_frontier) report.frontier = frontier_of(planned.compilation);
  return to_json(report);
}

// Arrays cross as .npy files.
std::vector<nb::bytes> run(const std::string& path, const std::optional<nb::bytes>& content,
                           const std::vector<nb::bytes>& inputs, bool interpreted, const Settings& settings) {
  const auto read = importer(path, content);
  std::vector<Array> arrays;
  std::vector<std::string> names;
  for (const nb::bytes& input : inputs) {
    names.push_back(fmt::format("array {}", arrays.size()));
    arrays.push_back(parse_npy(view_of(input)));
  }
  std::vector<std::string> files;
  {
    const nb::gil_scoped_release unlocked;
    ModelArguments model;
    take_settings(model_flags(model), settings);
    const Graph graph = read(model.import);
    const ModelRun done = run_model(graph, runs_of(arrays, names, graph, graph.inputs, "input"), model,
                                    interpreted ? RunMode::interpreted : RunMode::compiled);
    for (size_t index = 0; index < graph.outputs.size(); ++index)
      files.push_back(output_file(graph, done.outputs, index));
  }
  std::vector<nb::bytes> outputs;
  outputs.reserve(files.size());
  for (const std::string& file : files) outputs.emplace_back(file.data(), file.size());
  return outputs;
}

Exploration explore_path(const std::string& path, const Settings& settings) {
  ExploreOptions options;
  std::string unused;
  take_settings(import_flags(unused, options.import) + explore_flags(options), settings);
  return explore(path, options);
}

using Interval = std::tuple<int64_t, int64_t, int64_t, int64_t, std::optional<int64_t>>;

std::tuple<std::vector<int64_t>, int64_t, int64_t> allocate(const std::vector<Interval>& intervals,
                                                            std::optional<int64_t> capacity_bytes,
                                                            int64_t effort_steps) {
  std::vector<alloc::Buffer> buffers;
  buffers.reserve(intervals.size());
  for (const auto& [first, end, size_bytes, alignment_bytes, offset_bytes] : intervals)
    buffers.push_back({.life = {first, end},
                       .size_bytes = size_bytes,
                       .alignment_bytes = alignment_bytes,
                       .fixed_offset_bytes = offset_bytes});
  const alloc::Solution solution = alloc::place(buffers, capacity_bytes, {.effort_steps = effort_steps});
  return {solution.offsets_bytes, solution.height_bytes, solution.lower_bound_bytes};
}

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object kind =
        nb::module_::import_("snugc._errors")
            .attr("BY_EXIT_CODE")[static_cast<nb::object>(nb::int_(static_cast<int>(error.fault())))];
    PyErr_Format(kind.ptr(), "%s", error.what());
  }
}

void define_module(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  nb::register_exception_translator(raise_in_python);
  module.attr("version") = SNUGC_VERSION;
  nb::class_<Planned>(module, "Planned")
      .def("json", report_json, unlocked)
      .def(
          "text", [](const Planned& planned) { return full_text(report_of(planned.compilation)); }, unlocked)
      .def(
          "html",
          [](const Planned& planned, const std::string& title) {
            return report_html(planned.compilation, title);
          },
          unlocked)
      .def(
          "write",
          [](const Planned& planned, const std::string& directory) {
            return to_json(write_models({&planned.compilation, 1}, planned.format, directory));
          },
          unlocked);
  nb::class_<Exploration>(module, "Explored")
      .def("json", [](const Exploration& exploration) { return to_json(exploration); })
      .def("text", [](const Exploration& exploration) { return to_text(exploration); })
      .def("html", exploration_html);
  module.def("plan", plan, nb::arg("path"), nb::arg("content").none(), nb::arg("name").none(),
             nb::arg("settings"));
  module.def("run", run, nb::arg("path"), nb::arg("content").none(), nb::arg("inputs"),
             nb::arg("interpreted"), nb::arg("settings"));
  module.def("explore", explore_path, unlocked);
  module.def("sweep_html", sweep_html);
  module.def(
      "data_paths",
      [](const std::string& model) {
        const std::vector<std::filesystem::path> paths = data_paths(model);
        return std::vector<std::string>(paths.begin(), paths.end());
      },
      unlocked);
  module.def("allocate", allocate, nb::arg("intervals"), nb::arg("capacity_bytes").none(),
             nb::arg("effort_steps"), unlocked);
}

}  // namespace
}  // namespace snugc

NB_MODULE(_core, module) { snugc::define_module(module); }  // NOLINT(performance-unnecessary-value-param)
