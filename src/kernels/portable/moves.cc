#include <array>

#include "base/text.h"
#include "kernels/parameters.h"
#include "kernels/portable/portable.h"
#include "kernels/portable/typed/loops.h"

namespace snugc::portable {
namespace {

constexpr Work part_work{55};

Work moving(int64_t parts, int64_t part_bytes) { return parts * (part_work + Work{part_bytes * 2 / 3}); }

Parameter parts_parameter(const Parts& parts) {
  return Fields{{"index_bytes", parts.index_bytes},
                {"counts_from_end", parts.counts_from_end},
                {"depth", parts.extents.size()},
                {"extents", list_of(parts.extents)},
                {"part_bytes", parts.part_bytes}};
}

Parameter axes_parameter(const std::vector<PaddedAxis>& axes) {
  Parameter::List entries;
  for (const PaddedAxis& axis : axes)
    entries.emplace_back(Fields{{"in", axis.input}, {"out", axis.output}, {"before", axis.before}});
  return entries;
}

Kernel patching_kernel(const std::string& name, Fields fields, int64_t row_bytes, int64_t parts) {
  Kernel kernel = typed_file_kernel(name, std::move(fields), moving(1, row_bytes));
  kernel.work = [copies = kernel.work, parts](CallShape call) { return copies(call) + parts * part_work; };
  kernel.in_place = true;
  return kernel;
}

}  // namespace

Kernels kernels_for(const CopyLayer& layer, const KernelLookup& /*lookup*/) {
  Kernel kernel = file_kernel("copy",
                              {{"row_bytes", layer.row_bytes},
                               {"skipped_rows", layer.skipped_rows},
                               {"skipped_bytes", layer.skipped_bytes}},
                              {25 + layer.row_bytes * 2 / 3});
  kernel.in_place = true;
  return {kernel};
}

Kernels kernels_for(const SlideLayer& layer, const KernelLookup& lookup) {
  Kernel kernel =
      file_kernel("slide",
                  {{"kept_bytes", layer.kept_bytes},
                   {"fresh_bytes", layer.fresh_bytes},
                   {"skipped_bytes", layer.skipped_bytes}},
                  lookup.copy_work(layer.kept_bytes) + lookup.copy_work(layer.fresh_bytes) - Work{20});
  kernel.in_place = true;
  return {kernel};
}

Kernels kernels_for(const StridedLayer& layer, const KernelLookup& lookup) {
  const bool has_lanes = lookup.prices.core == timing::Core::m55 && layer.run.strides[1] == layer.unit_bytes;
  const Work unit = layer.unit_bytes > 4    ? Work{4} + lookup.copy_work(layer.unit_bytes)
                    : layer.unit_bytes == 3 ? Work{10}
                                            : Work{has_lanes ? 1 : 4};
  return {file_kernel("gather",
                      {{"rows", walk_parameter(layer.rows, 0, layer.start_bytes)},
                       {"row_bytes", layer.row_bytes},
                       {"folds", layer.folds},
                       {"unit_bytes", layer.unit_bytes},
                       {"runs", iterations(layer.runs)},
                       {"run_length", layer.run.extent},
                       {"from", walk_parameter(layer.runs, 0)},
                       {"to", walk_parameter(layer.runs, 1)},
                       {"from_step", layer.run.strides[0]},
                       {"to_step", layer.run.strides[1]}},
                      Work{30} + iterations(layer.runs) * (Work{40} + layer.run.extent * unit))};
}

Kernels kernels_for(const ConcatRowsLayer& layer, const KernelLookup& lookup) {
  return {file_kernel("concat_rows", {{"period", layer.period}, {"row_bytes", layer.row_bytes}},
                      Work{20} + lookup.copy_work(layer.row_bytes), owned_constant(layer.shares))};
}

Kernels kernels_for(const ConcatRunsLayer& layer, const KernelLookup& lookup) {
  Work row;
  for (const int64_t bytes : layer.pieces_bytes) row += Work{30} + layer.runs * lookup.copy_work(bytes);
  return {file_kernel(
      "concat_within_rows",
      {{"inputs", layer.pieces_bytes.size()}, {"runs", layer.runs}, {"row_bytes", layer.row_bytes}}, row)};
}

Kernels kernels_for(const PadLayer& layer, const KernelLookup& lookup) {
  Fields fields = {{"depth", layer.row_axes.size()}};
  if (!layer.row_axes.empty()) fields.push_back({"axes", axes_parameter(layer.row_axes)});
  fields.insert(fields.end(), {{"row_bytes", layer.row_bytes},
                               {"element_bytes", layer.fill.size()},
                               {"runs", iterations(layer.runs)},
                               {"run_bytes", layer.run_bytes},
                               {"to", walk_parameter(layer.runs, 0, layer.start_bytes)}});
  const Work row = Work{60} + lookup.copy_work(layer.row_bytes) / 2 +
                   iterations(layer.runs) * (Work{15} + lookup.copy_work(layer.run_bytes));
  return {file_kernel("pad", fields, row, in_words(owned_constant(layer.fill), std::ssize(layer.fill)))};
}

Kernels kernels_for(const BorderLayer& layer, const KernelLookup& /*lookup*/) {
  const char* mode = std::array{"REFLECT", "SYMMETRIC", "EDGE", "WRAP"}.at(static_cast<int>(layer.mode) - 1);
  const int64_t copies = layer.runs * (layer.axes[0].output - layer.axes[0].input + 1);
  return {file_kernel("border",
                      {{"mode", fmt::format("SNUG_BORDER_{}", mode)},
                       {"depth", layer.axes.size()},
                       {"depth_in_row", std::ssize(layer.axes) - layer.row_axes},
                       {"axes", axes_parameter(layer.axes)},
                       {"runs", layer.runs},
                       {"unit_bytes", layer.unit_bytes}},
                      moving(copies, layer.row_bytes / copies))};
}

Kernels kernels_for(const PickLayer& layer, const KernelLookup& /*lookup*/) {
  const int64_t bytes = layer.parts.part_bytes, parts = layer.row_slabs * layer.count;
  const int64_t lookups = layer.sharing_slabs % layer.row_slabs == 0 ? layer.count : parts;
  return {typed_file_kernel(
      "pick",
      {{"parts", parts_parameter(layer.parts)},
       {"row_slabs", layer.row_slabs},
       {"slab_bytes", layer.slab_bytes},
       {"count", layer.count},
       {"sharing_slabs", layer.sharing_slabs},
       {"row_step", layer.streams}},
      lookups * part_work + parts * Work{bytes == 1 || bytes == 4 ? 6 : 20 + bytes * 2 / 3})};
}

Kernels kernels_for(const ScatterLayer& layer, const KernelLookup& /*lookup*/) {
  return {patching_kernel("scatter", {{"parts", parts_parameter(layer.parts)}, {"count", layer.count}},
                          layer.row_bytes, layer.count)};
}

Kernels kernels_for(const UpdateSliceLayer& layer, const KernelLookup& /*lookup*/) {
  Parameter::List axes;
  for (size_t axis = 0; axis < layer.most_indices.size(); ++axis)
    axes.emplace_back(
        Fields{{"most", layer.most_indices[axis]}, {"stride_bytes", layer.strides_bytes[axis]}});
  return {patching_kernel("update_slice",
                          {{"index_bytes", layer.index_bytes},
                           {"rank", axes.size()},
                           {"axes", axes},
                           {"runs", iterations(layer.runs)},
                           {"run_bytes", layer.run_bytes},
                           {"to", walk_parameter(layer.runs, 0)}},
                          layer.row_bytes, iterations(layer.runs))};
}

}  // namespace snugc::portable
