#include "cli/python.h"
#include "visual/visual.h"

namespace snugc {

Command sweep_command() {
  const PythonCall call("sweep");
  constexpr Flag::Count list = Flag::Count::list, repeated = Flag::Count::repeated;
  const Flags flags = {
      {"MODEL", "MODEL", "The models", call.passed("--model"), {}, list, true},
      {"--target", "TARGET", "CPUs or target files to compile for", call.passed("--target"), {}, list},
      {"--ram", "SIZE", "Budgets", call.passed("--ram"), {}, list},
      {"--accelerator",
       "FILE",
       "Accelerators to estimate, instead of targets",
       call.passed("--accelerator"),
       {},
       list},
      {"--vary",
       "NAME=A,B",
       "Values of an option, as optimize=size,speed, or of the hardware, as array.D1=8,16",
       call.passed("--vary"),
       {},
       repeated},
      {"--with",
       "NAME=VALUE",
       "An option for every point, as stream-input=true or mapping=map.yaml",
       call.passed("--with"),
       {},
       repeated},
      {"-o,--output", "FILE.csv", "Write the table, and resume from FILE.csv.journal",
       call.passed("--output")},
      {"--html", "FILE", "Draw the points and their front on one web page",
       [pass = call.passed("--html")](const std::string& path) {
         check_destination("--html", path, "", page_mark);
         pass(path);
       }},
      {"--jobs", "N", "Local processes (default: one a core)", call.passed("--jobs")},
      {"--scheduler", "ADDRESS", "Run on the Dask cluster with this scheduler", call.passed("--scheduler")}};
  return {"sweep",
          "Try models on many targets, budgets or accelerators, and find the best",
          flags,
          [call]() -> int { call.hand_over(); },
          {"snugc sweep a.tflite b.onnx --target cortex-m4 cortex-m55 --ram 32K 64K 128K -o table.csv",
           "snugc sweep model.onnx --accelerator npu.yaml --vary array.sizes=8x8,16x16 --vary "
           "sram.size=64KiB,1MiB"}};
}

}  // namespace snugc
