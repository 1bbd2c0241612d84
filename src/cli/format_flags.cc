#include <algorithm>

#include "cli/model_flags.h"

namespace snugc {
namespace {

// The choices are in the order of the enumeration.
template <typename Enum>
Flag choice_flag(std::string names, std::string value, std::string help, Enum& target,
                 const std::vector<std::string>& choices) {
  const auto take = [&target, choices](const std::string& choice) {
    target = static_cast<Enum>(std::ranges::find(choices, choice) - choices.begin());
  };
  return {std::move(names), std::move(value), std::move(help), take, choices};
}

}  // namespace

Flags format_flags(FormatOptions& format) {
  return {choice_flag("--format", "FORMAT",
                      "c (default); mlf: TVM's Model Library Format; tflite: the model with a plan for TFLM, "
                      "or compiled for its --npu",
                      format.format, {"c", "mlf", "tflite"}),
          choice_flag("--executor", "NAME", "aot (default); graph: files for TVM's graph executor",
                      format.graph_executor, {"aot", "graph"}),
          choice_flag("--package", "SYSTEM",
                      "cmake (default), zephyr, esp-idf, arduino, platformio or cmsis-pack", format.package,
                      {"cmake", "zephyr", "esp-idf", "arduino", "platformio", "cmsis-pack"}),
          choice_flag(
              "--pools", "OWNER",
              "An archive's workspace: internal (default); caller; caller-io, with inputs and outputs in it",
              format.pools, {"internal", "caller", "caller-io"})};
}

}  // namespace snugc
