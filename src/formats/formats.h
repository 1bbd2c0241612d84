// Every form in which a compiled model can be written. Each replaces what an earlier one of the same name
// left in the directory.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "compiler/compiler.h"

namespace snugc {

struct FormatOptions {
  enum class Format { c, mlf, tflite };
  enum class Package { cmake, zephyr, esp_idf, arduino, platformio, cmsis_pack };
  enum class Pools {
    internal,   // static arrays
    caller,     // passed to the run function
    caller_io,  // likewise, and the inputs and outputs lie in them
  };
  Format format = Format::c;
  bool graph_executor = false;
  Package package = Package::cmake;
  Pools pools = Pools::internal;
};

// Arduino's cores and Zephyr have a net.h or a net_context of their own, so packages for them, and for
// PlatformIO, take the model's name.
std::string default_name(const FormatOptions& format, const std::filesystem::path& model);

// What to compile with, for that form. Throws Fault::invalid if the two contradict each other.
CompileOptions options_for(CompileOptions options, const FormatOptions& format);

// Throws Fault::unsupported if the model cannot take that form.
void check_model(const Graph& graph, const FormatOptions& format);

// Only an archive takes several models. Returns the first one's report. `added` joins the sources of
// plain C.
Report write_models(std::span<const Compilation> models, const FormatOptions& format,
                    const std::filesystem::path& directory, const std::vector<GeneratedFile>& added = {});

// Compiles for the target's NPU, and writes NAME.tflite. What the NPU cannot run is copied from `source`, the
// file that the graph came from, for TFLM to run.
Report write_npu_tflite(Graph graph, const SharedBytes& source, CompileOptions options,
                        const std::filesystem::path& directory, const StageObserver& observe = {});

// The part of TFLM's arena that it plans, with the scratch of its reference kernels.
struct OfflinePlan {
  int64_t earlier_bytes = 0;  // for the model as it came
  int64_t arena_bytes = 0;
  int64_t live_peak_bytes = 0;
};

// Writes NAME.tflite: the same model, with an OfflineMemoryAllocation that is never worse than TFLM's own
// plan, or than a sound one that it had.
OfflinePlan write_planned_tflite(const std::filesystem::path& path, const std::string& name,
                                 const std::filesystem::path& directory);

}  // namespace snugc
