#pragma once

#include <span>

#include "formats/formats.h"

namespace snugc {

// NAME.tar in TVM's Model Library Format, version 7, named after the first model. It refers to `models`.
// Its date is SOURCE_DATE_EPOCH, or else 1970's first, so that the same input gives the same bytes.
GeneratedFile model_library(std::span<const Compilation> models, std::span<const Report> reports,
                            const FormatOptions& format);

}  // namespace snugc
