// Writes the commands for one call of the driver.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "ethos/operation.h"

namespace snugc::ethos {

// The driver is given a base address for each.
enum class Region { constants, arena, fast, shram };

struct Address {
  Region region = Region::constants;
  int64_t offset_bytes = 0;

  Address operator+(int64_t bytes) const { return {region, offset_bytes + bytes}; }
  bool operator==(const Address&) const = default;
};

// Where a byte of an operand lies, given its offset as a Map counts it.
using Locate = std::function<Address(const Map&, int64_t offset_bytes)>;

// It sets only the registers that change, and waits wherever a copy and an operation might touch one byte.
// Operations never overlap each other.
class Stream {
 public:
  explicit Stream(const Npu& npu);

  // Each of its maps must lie in at most two runs of rows.
  void run(const Operation& op, const Locate& locate);
  void copy(Address from, Address to, int64_t bytes);

  // Whether some map has its rows in two runs in a way that Vela never writes: in NHWC, or with the second
  // above the first.
  bool has_untried_tiles() const { return has_untried_tiles_; }

  // With the header that the driver reads.
  std::vector<uint8_t> payload() &&;

 private:
  struct Span {
    Region region = Region::constants;
    Range bytes;
  };
  struct Touches {
    std::vector<Span> reads;
    std::vector<Span> writes;

    bool conflict_with(const Touches& other) const;
  };

  void command(int code, int64_t parameter = 0);
  void set(int code, int64_t value);
  void set_long(int code, int64_t value, int64_t parameter = 0);
  void wait(int code, std::deque<Touches>& running, const Touches& next);

  struct MapRegisters;
  void set_map(const MapRegisters& registers, const Map& map, Extent shape, const Locate& locate,
               std::vector<Span>& spans);
  void set_window(const Operation& op);
  void set_filter(const Operation& op, Address constants, std::vector<Span>& reads);
  void set_arithmetic(const Operation& op);
  void load_table(const Operation& op, Address constants, Touches& touches);
  void transfer(const Operation& op, const Locate& locate);

  const Npu& npu_;
  std::vector<uint32_t> words_;
  std::map<int, int64_t> registers_;
  std::deque<Touches> operations_;  // that may still be running, the oldest first
  std::deque<Touches> copies_;
  std::optional<Address> table_;  // whose copy is in SHRAM
  bool has_untried_tiles_ = false;
};

}  // namespace snugc::ethos
