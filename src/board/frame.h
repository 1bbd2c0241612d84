// The frames of the serial line, as firmware/line.h describes them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "board/firmware/line.h"
#include "ops/ops.h"

namespace snugc {

struct Frame {
  line_head head{};
  Bytes body;
};

// On the line, with every byte escaped.
constexpr size_t most_frame_bytes = 2 * (sizeof(line_head) + LINE_MOST_BODY_BYTES + sizeof(uint32_t)) + 2;

std::string framed(const Frame& frame);

// Of what stood between two flags; nothing if it is damaged.
std::optional<Frame> unframed(std::string_view sent);

}  // namespace snugc
