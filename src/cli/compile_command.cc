#include "base/text.h"
#include "cli/model_flags.h"

namespace snugc {
namespace {

struct Arguments {
  ModelArguments model;
  std::string directory;
};

int execute(const Arguments& arguments) {
  const Report report = write_c(compile_model(arguments.model), arguments.directory);
  if (arguments.model.dumps.empty()) {
    fmt::print("{}Wrote {} files to {}\n", summary_text(report), report.files.size() + 1,
               printable(arguments.directory));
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
