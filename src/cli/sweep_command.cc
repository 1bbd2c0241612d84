// Sweeps are run by the Python package, which has Dask. This command gives them a help and completions like
// the others', and hands over.
#include <cstdlib>

#include "base/error.h"
#include "base/os.h"
#include "cli/command.h"

namespace snugc {
namespace {

constexpr const char* starter = R"(import importlib.util, sys
if importlib.util.find_spec("snugc") is None:
    sys.stderr.write(f"snugc: error: sweeps need the Python package snugc, which {sys.executable} lacks\n")
    sys.exit(2)
from snugc._sweep_command import main
sys.exit(main(sys.argv[1:])))";

[[noreturn]] void hand_over(std::vector<std::string> words) {
  const char* const chosen = std::getenv("SNUGC_PYTHON");
  // -P, so that no module comes from the current folder.
  words.insert(words.begin(), {chosen != nullptr ? chosen
                               : os::is_windows  ? "python"
                                                 : "python3",
                               "-P", "-c", starter});
  os::hand_over_to(words);
  fail(Fault::invalid, "sweeps need Python and its package snugc, and '{}' cannot be started", words[0]);
}

}  // namespace

Command sweep_command() {
  const auto words = std::make_shared<std::vector<std::string>>();
  const auto passed = [words](const std::string& name) {
    return [words, name](const std::string& value) { words->push_back(name + "=" + value); };
  };
  constexpr Flag::Count list = Flag::Count::list, repeated = Flag::Count::repeated;
  const Flags flags = {
      {"MODEL", "MODEL", "The models", passed("--model"), {}, list, true},
      {"--target", "TARGET", "CPUs or target files to compile for", passed("--target"), {}, list},
      {"--ram", "SIZE", "Budgets", passed("--ram"), {}, list},
      {"--accelerator",
       "FILE",
       "Accelerators to estimate, instead of targets",
       passed("--accelerator"),
       {},
       list},
      {"--vary",
       "NAME=A,B",
       "Values of an option, as optimize=size,speed, or of the hardware, as array.D1=8,16",
       passed("--vary"),
       {},
       repeated},
      {"--with",
       "NAME=VALUE",
       "An option for every point, as stream-input=true or mapping=map.yaml",
       passed("--with"),
       {},
       repeated},
      {"-o,--output", "FILE.csv", "Write the table, and resume from FILE.csv.journal", passed("--output")},
      {"--jobs", "N", "Local processes (default: one a core)", passed("--jobs")},
      {"--scheduler", "ADDRESS", "Run on the Dask cluster with this scheduler", passed("--scheduler")}};
  return {"sweep",
          "Try models on many targets, budgets or accelerators, and find the best",
          flags,
          [words]() -> int { hand_over(*words); },
          {"snugc sweep a.tflite b.onnx --target cortex-m4 cortex-m55 --ram 32K 64K 128K -o table.csv",
           "snugc sweep model.onnx --accelerator npu.yaml --vary array.sizes=8x8,16x16 --vary "
           "sram.size=64KiB,1MiB"}};
}

}  // namespace snugc
