#include "kernels/stages.h"

#include "base/integers.h"
#include "base/text.h"
#include "kernels/runtime.h"

namespace snugc {
namespace {

// C cannot call a kernel through a pointer of another type, so each gets a one-line adapter.
SourceRef adapter_for(const Kernel& kernel) {
  const std::string head =
      fmt::format("void {}_stage(const void *params, const snug_call *call)", kernel.function);
  return std::make_shared<Source>(
      Source{.name = kernel.function + " as a stage",
             .declarations = head + ";\n",
             .definitions = fmt::format("{} {{ {}(params, call); }}\n", head, kernel.function)});
}

}  // namespace

StagedKernel::StagedKernel(const std::string& folder, const std::string& name, const Constant& own_weights)
    : function_("snug_" + name),
      source_{.name = name, .needs = {runtime_source(folder + "/" + name)}},
      weights_{own_weights},
      end_bytes_(own_weights.size_bytes()) {}

void StagedKernel::add(const char* field, const Kernel* kernel) {
  if (kernel == nullptr) return;
  weights_alignment_bytes_ = std::max(weights_alignment_bytes_, needed_weights_alignment_bytes(*kernel));
  const int64_t offset_bytes = round_up(end_bytes_, needed_weights_alignment_bytes(*kernel));
  weights_.insert(weights_.end(),
                  {owned_constant(std::vector<uint8_t>(offset_bytes - end_bytes_)), kernel->weights});
  end_bytes_ = offset_bytes + kernel->weights.size_bytes();
  fields_.push_back({field, stage_of(*kernel, offset_bytes)});
}

void StagedKernel::add_without_weights(const char* field, const std::vector<const Kernel*>& kernels) {
  Parameter::List stages;
  for (const Kernel* kernel : kernels) stages.emplace_back(stage_of(*kernel, 0));
  fields_.push_back({field, pointer_to("snug_stage", std::move(stages))});
}

void StagedKernel::need(SourceRef source) {
  append(source_.name, " {}", source->name);
  source_.callees.push_back(std::move(source));
}

Fields StagedKernel::stage_of(const Kernel& kernel, int64_t weights_offset_bytes) {
  scratch_bytes_ = std::max(scratch_bytes_, kernel.scratch_bytes);
  source_.callees.push_back(kernel.source);
  source_.needs.push_back(adapter_for(kernel));
  append(source_.name, " {}:{}", kernel.source->name, kernel.function);
  return {{"run", kernel.function + "_stage"},
          {"params", pointer_to(kernel.function + "_params", kernel.parameters)},
          {"weights", weights_offset_bytes}};
}

Kernel StagedKernel::finish(std::string name, Fields fields, int64_t own_scratch_bytes) const {
  fields.insert(fields.end(), fields_.begin(), fields_.end());
  return {.name = std::move(name),
          .function = function_,
          .parameters = std::move(fields),
          .source = std::make_shared<Source>(source_),
          .weights = joined_constant(weights_),
          .scratch_bytes = own_scratch_bytes + scratch_bytes_,
          .weights_alignment_bytes = weights_alignment_bytes_};
}

}  // namespace snugc
