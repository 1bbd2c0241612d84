#include "cli/model_flags.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "ethos/npu.h"
#include "import/import.h"

namespace snugc {
namespace {

Flag disable_flag(CompileOptions& options) {
  const std::map<std::string, bool*> savings = {{"fusion", &options.lowering.fuse},
                                                {"in-place", &options.planning.in_place},
                                                {"reordering", &options.planning.reorder},
                                                {"periods", &options.planning.periods},
                                                {"recomputation", &options.lowering.recompute},
                                                {"column-tiles", &options.lowering.column_tiles},
                                                {"free-tiles", &options.planning.free_tiles}};
  std::vector<std::string> names;
  names.reserve(savings.size());
  for (const auto& saving : savings) names.push_back(saving.first);
  return {"--disable",
          "SAVING",
          "Do without a saving: " + join(names, ", "),
          [savings](const std::string& name) { *savings.at(name) = false; },
          names,
          Flag::Count::repeated};
}

template <typename Count>
auto store_count(const char* flag, Count& count) {
  return [flag, &count](const std::string& text) {
    const double number = parse_number(flag, text, INT32_MAX);
    if (number < 1 || number != std::floor(number))
      fail(Fault::invalid, "{} takes a whole number from 1, not '{}'", flag, printable(text));
    count = static_cast<int>(number);
  };
}

Flags stream_flags(ImportOptions& options) {
  return {
      {"--hop", "ROWS",
       "Take only this many new rows of input 0 in each run, and keep the rest of its window",
       store_count("--hop", options.hop_rows)},
      {"--front-end", "FILE", "A model that turns samples into input 0, whole or a frame at a time",
       [&](const std::string& path) { options.front_end = path; }},
      {"--frame-step", "SAMPLES", "From one of the front end's frames to the next (default: a whole frame)",
       store_count("--frame-step", options.frame_step)}};
}

Flags plan_flags(ModelArguments& model) {
  CompileOptions& options = model.options;
  PlanOptions& planning = options.planning;
  Flags flags = {
      {"--target", "NAME",
       "A CPU or a chip that `snugc targets` lists, FILE.yaml or Vela's FILE.ini (default: host)",
       [&](const std::string& name) {
         model.target.target = name;
         model.names_target = true;
       }},
      {"--cpu", "NAME", "The CPU, where a target file names none (default: portable)",
       store(model.target.cpu)},
      {"--npu,--accelerator-config", "NAME",
       "An NPU beside the CPU, whose default is then cortex-m55: " + join(ethos::npu_names(), ", "),
       [&](const std::string& name) {
         model.target.npu = name;
         model.import.rolls_cells = false;  // it runs unrolled steps, but no loop
       }},
      {"--system-config", "NAME", "A system of a Vela file", store(model.target.system_config)},
      {"--memory-mode", "NAME", "A memory mode of a Vela file (default: Shared_Sram)",
       store(model.target.memory_mode)},
      {"--optimize,--optimise",
       "GOAL",
       "size: the fastest plan within 2% of the least RAM (default); speed, or Vela's Performance: the "
       "fastest",
       [&](const std::string& name) {
         model.goal = name == "size" ? PlanOptions::Goal::size : PlanOptions::Goal::speed;
       },
       {"size", "speed", "performance"}},
      {"--arena-cache-size", "SIZE", "A hard limit on the nearest memory. The default goal is then speed",
       [&](const std::string& size) { model.nearest_size_bytes = parse_size_bytes(size); }},
      {"--ram", "SIZE", "The fastest plan that fits, such as 64K; it takes the place of --optimize",
       [&](const std::string& size) { planning.budget_bytes = parse_size_bytes(size); }},
      {"--flash", "SIZE",
       "The fastest plan whose constants, tables and code fit, within --ram or else near the least RAM",
       [&](const std::string& size) { options.flash_budget_bytes = parse_size_bytes(size); }},
      {"--stream-input", "", "Take inputs row by row, through a callback",
       set(options.lowering.stream_inputs)},
      {"--no-cascade", "", "Run layer by layer, for comparison", set(planning.cascades, false)},
      {"--preserve-input", "", "Leave inputs intact", set(planning.preserve_inputs)},
      {"--external-io", "", "Keep inputs and outputs in the caller's buffers, outside the arena",
       set(planning.external_io)},
      {"--assembly",
       "FORM",
       "file: a Cortex-M's inner loops in a .S file (default); inline: in C, for IAR's and Arm's compilers",
       [&](const std::string& form) { options.inlines_assembly = form == "inline"; },
       {"file", "inline"}},
      disable_flag(options),
      {"--dump", "STAGE", "Print a stage: " + join(stage_names(), ", "), store(model.dumps), stage_names(),
       Flag::Count::repeated}};
  for (Flag& flag : flags) flag.group = "Plan";
  return flags;
}

}  // namespace

Flags import_flags(std::string& path, ImportOptions& options) {
  return {
      {.names = "MODEL",
       .value = "FILE",
       .help = "A .tflite or .onnx file",
       .take = store(path),
       .required = true},
      {"--shape",
       "NAME=SHAPE",
       "Fix an input's free axes, as in image=1x3x224x224",
       [&](const std::string& shape) { add_shape(options, shape); },
       {},
       Flag::Count::repeated},
      {"--constant",
       "NAME=VALUE",
       "Fix an input, which then leaves the interface, as in sr=16000",
       [&](const std::string& argument) { add_constant(options, argument); },
       {},
       Flag::Count::repeated},
      {"--outputs",
       "NAME",
       "Cut the graph at these tensors, which become its outputs",
       store(options.outputs),
       {},
       Flag::Count::list},
      {"--carry",
       "OUT:IN",
       "Keep an output in the arena, as an input of the next run",
       store(options.carried),
       {},
       Flag::Count::repeated},
      {"--signature", "NAME", "Which of a TFLite model's signatures to take (default: the first)",
       [&](const std::string& name) { options.signature = name; }},
      {"--custom-ops", "", "Call a function of yours for each unknown operator", set(options.custom_ops)}};
}

Flags model_flags(ModelArguments& model) {
  Flags flags = import_flags(model.path, model.import) + stream_flags(model.import) + plan_flags(model) +
                port_flags(model) + weight_flags(model);
  for (Flag& flag : flags) {
    if (flag.required) continue;
    flag.take = [&model, take = flag.take](const std::string& value) {
      model.has_plan_flags = true;
      take(value);
    };
  }
  return flags;
}

Flag inputs_flag(std::vector<std::string>& paths) {
  return {
      "-i,--input", "IN.npy", "A file for each input, in order; a WAV too, and with --image a PNG or a JPEG",
      store(paths), {},       Flag::Count::list};
}

Flag sample_rate_flag(int& rate_hz) {
  return {"--sample-rate", "HZ", fmt::format("That a WAV input must have (default: {})", rate_hz),
          store_count("--sample-rate", rate_hz)};
}

Flag custom_source_flag(ModelArguments& model) {
  return {"--custom-source",
          "FILE.c",
          "Your functions for custom operators; it implies --custom-ops",
          [&model](const std::string& path) {
            map_file(path);  // so that a slip costs no wait
            model.custom_sources.push_back(std::filesystem::absolute(path));
            model.import.custom_ops = true;
          },
          {},
          Flag::Count::repeated};
}

CompileOptions options_of(const ModelArguments& model) {
  CompileOptions options = model.options;
  TargetChoice target = model.target;
  if (!target.npu.empty() && !model.names_target) target.target.clear();
  options.target = load_target(target);
  if (model.clock_hz) options.target.clock_hz = model.clock_hz;
  // A camera's frame is whole only in a buffer of the caller's.
  if (options.lowering.line_rate_hz || (model.import.ports.has_image() && !options.planning.external_io))
    options.lowering.stream_inputs = true;
  if (model.nearest_size_bytes)
    std::ranges::find(options.target.hierarchy.memories, false, &MemorySpec::read_only)->size_bytes =
        model.nearest_size_bytes;
  options.planning.goal =
      model.goal.value_or(model.nearest_size_bytes ? PlanOptions::Goal::speed : PlanOptions::Goal::size);
  options.weights.in_file = model.weights_in_file.value_or(options.weights.updatable);
  if (options.weights.updatable && !options.weights.in_file)
    fail(Fault::invalid, "--updatable needs --weights bin");
  return options;
}

CompileOptions options_of(const ModelArguments& model, const FormatOptions& format, const std::string& name) {
  CompileOptions options = options_of(model);
  options.name = name;
  options = options_for(options, format);
  if (format.package != FormatOptions::Package::cmake && !model.names_target)
    fail(Fault::invalid,
         "--package needs the board's CPU, as in --target cortex-m4; --target portable suits any, but is "
         "slower");
  return options;
}

StageObserver dump_observer(const ModelArguments& model, std::FILE* dump_file) {
  return [&model, dump_file](std::string_view stage, const std::function<std::string()>& text) {
    if (std::ranges::count(model.dumps, stage) > 0) fmt::print(dump_file, "{}", text());
  };
}

Compilation compile_graph(Graph imported, const ModelArguments& model, std::FILE* dump_file) {
  return compile(std::move(imported), options_of(model), dump_observer(model, dump_file));
}

Compilation compile_model(const ModelArguments& model, std::FILE* dump_file) {
  return compile_graph(import_model(model.path, model.import), model, dump_file);
}

}  // namespace snugc
