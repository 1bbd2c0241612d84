#include "base/text.h"
#include "cli/model_flags.h"

namespace snugc {
namespace {

constexpr int64_t most_array_bytes = 16 << 20;

struct Arguments {
  ModelArguments model;
  std::string directory;
};

int execute(const Arguments& arguments) {
  const Compilation compilation = compile_model(arguments.model);
  const Report report = write_c(compilation, arguments.directory);
  if (arguments.model.dumps.empty()) {
    fmt::print("{}Wrote {} files to {}\n", summary_text(report), report.files.size() + 1,
               printable(arguments.directory));
    if (!compilation.options.weights.in_file && report.memories.back().bytes > most_array_bytes)
      fmt::print(
          "An array this large takes a C compiler minutes and gigabytes. --weights bin writes a file "
          "instead.\n");
  }
  return 0;
}

}  // namespace

Command compile_command() {
  const auto arguments = std::make_shared<Arguments>();
  const Flags own = {output_folder_flag(arguments->directory, "The folder to write"),
                     {"--name", "NAME", "The prefix of files and symbols (default: net)",
                      store(arguments->model.options.name)}};
  return {"compile",
          "Write a model as a folder of C99",
          model_flags(arguments->model) + own,
          [arguments] { return execute(*arguments); },
          {"snugc compile model.tflite -o out --target cortex-m4",
           "snugc compile model.onnx -o out --target cortex-m55 --stream-input --ram 64K"}};
}

}  // namespace snugc
