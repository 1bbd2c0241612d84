#include "cli/model_flags.h"

namespace snugc {

Flags weight_flags(ModelArguments& model) {
  CompileOptions& options = model.options;
  Flags flags = {{"--weights",
                  "FORM",
                  "c: an array in C (default); bin: the file NAME.weights",
                  [&](const std::string& form) { model.weights_in_file = form == "bin"; },
                  {"c", "bin"}},
                 {"--updatable", "", "Write code that takes the weights file of any retraining",
                  set(options.weights.updatable)},
                 {"--weight-layout",
                  "LAYOUT",
                  "native: packed for the kernels (default); zdnn: floats as IBM's NNPA takes them",
                  [&](const std::string& layout) {
                    options.lowering.weight_layout =
                        layout == "zdnn" ? WeightLayout::zdnn : WeightLayout::native;
                  },
                  {"native", "zdnn"}},
                 {"--eager-constants", "", "Hold all constants in memory, for comparison",
                  set(options.eager_constants)}};
  for (Flag& flag : flags) flag.group = "Weights";
  return flags;
}

}  // namespace snugc
