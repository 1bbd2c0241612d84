#include "fuzz/readers.h"

#include <algorithm>
#include <array>

#include "alloc/csv.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/usage.h"
#include "compiler/output.h"
#include "explore/describe.h"
#include "explore/locality.h"
#include "explore/overrides.h"
#include "fuzz/parts.h"
#include "import/model_file.h"
#include "import/options.h"
#include "ops/image.h"
#include "run/image_files.h"
#include "run/npy.h"
#include "run/sound.h"
#include "target/target_file.h"

namespace snugc {
namespace {

void read_c_array(std::string_view input) { model_in(copy_of(input)); }

void read_npy(std::string_view input) { parse_npy(copy_of(input).bytes); }

void read_picture(std::string_view input) {
  constexpr size_t formats = static_cast<size_t>(ConvertImage::Format::uyvy) + 1;
  const size_t choice = choice_for(input);
  const ConvertImage op{.format = static_cast<ConvertImage::Format>(choice % formats),
                        .has_video_range = choice % 2 == 0};
  const auto rows = static_cast<int64_t>(2 + choice % 11),
             columns = static_cast<int64_t>(2 + choice % 13 * 2);
  Graph graph;
  const TensorId frame =
      graph.tensors.add({.type = DType::uint8, .shape = {1, rows, columns, pixel_bytes(op.format)}});
  graph.nodes.add({"camera", op, {frame}});
  invariant(std::ssize(frame_from_image(copy_of(input).bytes, graph, frame).bytes) ==
                graph.tensors[frame].size_bytes(),
            "a picture fills its frame");
}

void read_wav(std::string_view input) {
  const size_t choice = choice_for(input);
  Tensor row{.type = std::array{DType::float32, DType::int16, DType::int8}[choice % 3], .shape = {1, 50}};
  if (row.type == DType::int8) row.quantization = {{1.0F / 128}, -3};
  const Array array = read_sound(saved_as("sound.wav", input), row, usual_sample_rate_hz);
  invariant(std::ssize(array.bytes) == array.shape[0] * row.size_bytes(), "a sound fills its runs");
}

// What an earlier compile left in the folder: its report, and one file.
void read_earlier_output(std::string_view input) {
  const std::filesystem::path folder = scratch_path("output");
  std::filesystem::remove_all(folder);
  std::filesystem::create_directory(folder);
  saved_as("output/report.json", take_part(input, dashes));
  saved_as("output/net.c", take_part(input, dashes));
  saved_as("output/net.tflite", input);
  replace_generated_files(folder, {text_file("net.h", "")},
                          R"({"generator": "snugc", "name": "net", "files": ["net.h"]})", {});
}

// Its numbers go on into the planner's prices.
void plan_for(const Target& target, std::string_view input) {
  if (choice_for(input) % 8 == 0) is_accepted([&] { compile_and_emit(small_network(), {.target = target}); });
}

void read_target(std::string_view input) {
  const Target target = load_target({saved_as("target.yaml", input)});
  invariant(is_accepted([&] { read_yaml_target(to_yaml(target)); }), "a target that is written can be read");
  plan_for(target, input);
}

void read_ini(std::string_view input) {
  const size_t choice = choice_for(input);
  const TargetChoice target{
      .target = saved_as("target.ini", input),
      .memory_mode = std::array{"Shared_Sram", "Dedicated_Sram", "Sram_Only"}[choice % 3],
      .npu = choice % 5 < 2 ? "" : "ethos-u55-64"};
  plan_for(load_target(target), input);
}

// Hardware, a workload, a mapping and an override, with a line of dashes between them.
void read_zigzag(std::string_view input) {
  estimate::Hardware hardware = estimate::read_hardware(parse_yaml(take_part(input, dashes)));
  estimate::Workload workload = estimate::read_workload(parse_yaml(take_part(input, dashes)));
  const Yaml mapping = parse_yaml(take_part(input, dashes));
  if (!input.empty()) hardware = with_overrides(hardware, {parse_override(take_part(input, "\n"))});
  const ExploreOptions options{.zigzag_compatible = input.size() % 2 == 1, .lpf_limit = 2, .threads = 1};
  apply_mapping(workload, hardware, &mapping, options.zigzag_compatible);
  if (std::ranges::any_of(workload.layers,
                          [](const estimate::Layer& layer) { return layer.nest.macs() > 1 << 22; }))
    return;
  const estimate::Network network{hardware, workload, options.zigzag_compatible};
  Exploration exploration;
  describe(network, arrange(network, options), exploration);
  to_json(exploration);
}

void read_buffers(std::string_view input) {
  const std::vector<alloc::Buffer> buffers = alloc::read_csv(input);
  const alloc::Solution solution = alloc::solve_and_check(alloc::to_groups(buffers), {.effort_steps = 2'000});
  alloc::write_csv(buffers, solution.offsets_bytes);
}

// A command and its words, each on a line. A flag's value is taken, unless it names a file; nothing is run.
void read_command_line(std::string_view input) {
  const std::vector<Command> commands = all_commands();
  const Command& command = find_command(commands, std::string(take_part(input, "\n")));
  std::vector<std::string> words;
  while (!input.empty()) words.emplace_back(take_part(input, "\n"));
  check_flags(commands, command, words);
  for (size_t index = 0; index + 1 < words.size(); ++index) {
    for (const Flag& flag : command.flags) {
      if (std::ranges::count(spellings_of(flag), words[index]) > 0 && !flag.value.starts_with("FILE"))
        flag.take(listed_choice(flag, words[index + 1]));
    }
  }
}

void read_size_or_shape(std::string_view input) {
  const SharedBytes bytes = copy_of(input);
  if (input.find('=') == std::string_view::npos)
    return invariant(parse_size_bytes(as_text(bytes.bytes)) >= 0, "a size is not negative");
  ImportOptions options;
  add_constant(options, as_text(bytes.bytes));
  const Tensor list{.type = static_cast<DType>(input.size() % 7), .shape = {3}};
  if (input.starts_with("constant"))
    return invariant(given_constant(options, options.constants.begin()->first, list).value().size_bytes() ==
                         list.size_bytes(),
                     "a constant has its input's size");
  add_shape(options, as_text(bytes.bytes));
  invariant(std::ranges::min(options.shapes.begin()->second) > 0, "an axis is not empty");
}

constexpr Reader readers[] = {{"tflite", read_model},
                              {"onnx", read_model},
                              {"options", read_model_with_flags},
                              {"c_array", read_c_array},
                              {"npy", read_npy},
                              {"picture", read_picture},
                              {"sound", read_wav},
                              {"board", read_board},
                              {"output", read_earlier_output},
                              {"target", read_target},
                              {"ini", read_ini},
                              {"zigzag", read_zigzag},
                              {"csv", read_buffers},
                              {"command", read_command_line},
                              {"flags", read_size_or_shape}};

}  // namespace

std::span<const Reader> all_readers() { return readers; }

bool feed(const Reader& reader, std::string_view input) {
  return is_accepted([&] { reader.read(input); });
}

}  // namespace snugc
