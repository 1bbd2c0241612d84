#include "board/frame.h"

#include <cstring>

#include "board/checksum.h"

namespace snugc {

std::string framed(const Frame& frame) {
  const uint32_t checksum = checksum_of(frame.body, checksum_of(bytes_in(frame.head)));
  std::string sent(1, LINE_FLAG);
  for (const std::span<const uint8_t> part :
       {bytes_in(frame.head), std::span(frame.body), bytes_in(checksum)}) {
    for (const uint8_t byte : part) {
      const bool escapes = byte == LINE_FLAG || byte == LINE_ESCAPE;
      if (escapes) sent += char{LINE_ESCAPE};
      sent += static_cast<char>(escapes ? byte ^ LINE_FLIP : byte);
    }
  }
  return sent += char{LINE_FLAG};
}

std::optional<Frame> unframed(std::string_view sent) {
  Bytes bytes;
  uint8_t flip = 0;
  for (const char byte : sent) {
    if (byte != LINE_ESCAPE) bytes.push_back(byte ^ flip);
    flip = byte == LINE_ESCAPE ? LINE_FLIP : 0;
  }
  uint32_t checksum = 0;
  if (bytes.size() < sizeof(line_head) + sizeof checksum) return std::nullopt;
  std::memcpy(&checksum, &bytes[bytes.size() - sizeof checksum], sizeof checksum);
  bytes.resize(bytes.size() - sizeof checksum);
  if (checksum_of(bytes) != checksum) return std::nullopt;
  Frame frame{.body = {bytes.begin() + sizeof(line_head), bytes.end()}};
  std::memcpy(&frame.head, bytes.data(), sizeof frame.head);
  return frame;
}

}  // namespace snugc
