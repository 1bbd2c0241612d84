// Every form in which a compiled model can be written. Each replaces what an earlier one left in the
// directory.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "compiler/compiler.h"

namespace snugc {

struct FormatOptions {
  enum class Format { c, mlf, tflite };
  enum class Package { cmake, zephyr, esp_idf, arduino };
  enum class Pools {
    internal,   // static arrays
    caller,     // passed to the run function
    caller_io,  // likewise, and the inputs and outputs lie in them
  };
  Format format = Format::c;
  bool graph_executor = false;
  Package package = Package::cmake;
  Pools pools = Pools::internal;

  std::string default_name() const { return format == Format::mlf ? "default" : "net"; }
};

// What to compile with, for that form. Throws Fault::invalid if the two contradict each other.
CompileOptions options_for(CompileOptions options, const FormatOptions& format);

// Only an archive takes several models. Returns the first one's report.
Report write_models(std::span<const Compilation> models, const FormatOptions& format,
                    const std::filesystem::path& directory);

struct OfflinePlan {
  int64_t arena_bytes = 0;  // the part of TFLM's arena that it plans
  int64_t live_peak_bytes = 0;
};

// Writes NAME.tflite: the same model, with an OfflineMemoryAllocation.
OfflinePlan write_planned_tflite(const SharedBytes& model, const std::string& name,
                                 const std::filesystem::path& directory);

}  // namespace snugc
