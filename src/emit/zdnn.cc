// The part of NAME.h from which a program makes a zdnn_ztensor of each stickified tensor.
#include <algorithm>

#include "base/text.h"
#include "emit/parts.h"

namespace snugc {
namespace {

constexpr const char* declarations = R"(
/* ---- Tensors for zDNN ---- */

/* Each is at snug_constants(context) + offset, on a page, and is the buffer of a transformed zdnn_ztensor. */
typedef struct {{
  const char *function, *argument; /* that takes it; a call's tensors follow each other */
  int layout;                      /* the pre-transformed zdnn_data_layouts */
  uint32_t dims[4];                /* the pre-transformed shape, outermost first, and then zeros */
  uint32_t gates;                  /* if not 0, it is concatenated, */
  uint32_t concat_info;            /* and this is its zdnn_concat_info */
  uint64_t offset, bytes;
}} snug_zdnn_part;

const void *snug_constants(const snug_context *context);

/* With zdnn.h: static const snug_zdnn_part parts[] = SNUG_ZDNN_PARTS; */
#define SNUG_ZDNN_PART_COUNT {}
#define SNUG_ZDNN_PARTS {{ \
)";

std::string entry_of(const WeightPart& part, int64_t offset_bytes) {
  std::string layout = part.layout, gates = "0, 0";
  std::span<const int64_t> dims = part.shape;
  // zDNN describes these by one gate.
  if (layout == "FICO" || layout == "ZRH") {
    gates = fmt::format("{}, RNN_TYPE_{} | USAGE_{} | PREV_LAYER_NONE", dims[0],
                        layout == "FICO" ? "LSTM" : "GRU", to_upper(part.argument));
    dims = dims.subspan(1);
    layout = fmt::format("{}DS", dims.size());
  }
  return fmt::format("    /* \"{}\" */ \\\n    {{\"{}\", \"{}\", ZDNN_{}, {{{}}}, {}, {}, {}}}, \\\n",
                     comment_text(part.name), part.function, part.argument, layout,
                     join(std::vector(dims.begin(), dims.end()), ", "), gates,
                     offset_bytes + part.offset_bytes, part.bytes);
}

}  // namespace

std::string zdnn_declarations(const Module& module) {
  std::string entries;
  size_t count = 0;
  for (const PlacedConstant& constant : module.plan.constants) {
    for (const WeightPart& part : constant.parts) {
      if (!part.settings.empty()) append(entries, "    /* {}: {} */ \\\n", part.function, part.settings);
      entries += entry_of(part, constant.offset_bytes);
      ++count;
    }
  }
  return count == 0 ? "" : with_prefix(fmt::format(declarations, count), module.name) + entries + "}\n";
}

}  // namespace snugc
