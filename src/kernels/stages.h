// Kernels that call others, as runtime/common/stage.h describes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "program/kernel.h"

namespace snugc {

class StagedKernel {
 public:
  // The function snug_NAME of runtime/FOLDER/NAME.c. Its own weights come before the stages'.
  StagedKernel(const std::string& folder, const std::string& name, const Constant& own_weights = {});

  // Fills a field of the type snug_stage, unless `kernel` is null.
  void add(const char* field, const Kernel* kernel);

  // Points a field to a list of them, whose weights are left to the driver.
  void add_without_weights(const char* field, const std::vector<const Kernel*>& kernels);
  // For a function that a field names.
  void need(SourceRef source);

  // The stages' scratch follows `own_scratch_bytes`.
  Kernel finish(std::string name, Fields fields, int64_t own_scratch_bytes) const;

 private:
  Fields stage_of(const Kernel& kernel, int64_t weights_offset_bytes);

  std::string function_;
  Fields fields_;
  Source source_;
  std::vector<Constant> weights_;
  int64_t end_bytes_;
  int64_t scratch_bytes_ = 0;
  int64_t weights_alignment_bytes_ = word_bytes;
};

}  // namespace snugc
