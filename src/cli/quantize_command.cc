#include "cli/python.h"

namespace snugc {

Command quantize_command() {
  const PythonCall call("quantize", "quantize");
  const auto model = std::make_shared<std::string>(), output = std::make_shared<std::string>();
  const auto kept = [&call](const std::shared_ptr<std::string>& path, const std::string& name) {
    return [path, pass = call.passed(name)](const std::string& value) { pass(*path = value); };
  };
  constexpr Flag::Count once = Flag::Count::once, list = Flag::Count::list, repeated = Flag::Count::repeated;
  const Flags flags = {
      {"MODEL", "FILE", "A float .onnx file", kept(model, "--model"), {}, once, true},
      {"--calibration",
       "DATA",
       "Typical values of each input, in order: a .npy file of samples, or a folder of them or of images",
       call.passed("--calibration"),
       {},
       list,
       true},
      {"-o,--output", "OUT.onnx", "The quantised model", kept(output, "--output"), {}, once, true},
      {"--min-snr", "DB", "Give the worst layers 16-bit activations, until each output has this SNR",
       call.passed("--min-snr")},
      {"--mean", "R,G,B", "Taken from an image's values, which run from 0 to 1 (default: 0)",
       call.passed("--mean")},
      {"--std", "R,G,B", "What an image's values are then divided by (default: 1)", call.passed("--std")},
      {"--bgr", "", "The model takes an image's blue first", call.passed("--bgr")},
      {"--shape",
       "NAME=SHAPE",
       "Fix an input's free axes, where the samples do not",
       call.passed("--shape"),
       {},
       repeated},
      {"--target", "NAME", "What the costs before and after are for (default: cortex-m4)",
       call.passed("--target")},
      {"--with",
       "NAME=VALUE",
       "Another option for those costs, as stream-input=true",
       call.passed("--with"),
       {},
       repeated}};
  const auto run = [call, model, output]() -> int {
    check_destination("--output", *output, *model, "snugc quantize");  // the producer that it names
    call.hand_over();
  };
  return {"quantize",
          "Make an int8 model of a float ONNX one",
          flags,
          run,
          {"snugc quantize model.onnx --calibration samples.npy -o model_int8.onnx",
           "snugc quantize model.onnx --calibration photos --mean 0.5 --std 0.5 --min-snr 30 -o "
           "model_int8.onnx"}};
}

}  // namespace snugc
