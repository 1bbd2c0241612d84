#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace snugc::ethos {

// The stream that the NPU's weight decoder turns back into these weights, padded to 16 bytes. There is at
// least one, and each is within [-255, 255].
std::vector<uint8_t> compress(std::span<const int16_t> weights);

}  // namespace snugc::ethos
