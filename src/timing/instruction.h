// What the time of a Thumb instruction depends on.
#pragma once

#include <bit>
#include <cstdint>

namespace snugc::timing {

// A set. Bits 0 to 15 are r0 to r15, and bits 32 to 63 are s0 to s31.
using Registers = uint64_t;
constexpr Registers core_registers = 0xffff;
constexpr Registers stack_pointer = Registers{1} << 13;
constexpr Registers program_counter = Registers{1} << 15;
constexpr Registers flags = Registers{1} << 16;
constexpr Registers lane_flags = Registers{1} << 17;  // the DSP's GE bits, Helium's predicate, and FPSCR

enum class Kind : uint8_t {
  move,  // and addition, and shifts
  logic,
  dsp,
  multiply,
  long_multiply,
  divide,
  load,
  store,
  load_many,
  store_many,
  vector_load,
  vector_store,
  vector_gather,  // or scatter
  branch,
  call,
  loop_end,
  if_then,
  nop,
  fpu,
  fpu_accumulate,
  fpu_divide,
  vector_integer,
  vector_multiply,
  lane_move,
};

struct Instruction {
  uint32_t address = 0;
  uint8_t bytes = 4;
  Kind kind = Kind::nop;
  uint8_t words = 0;  // that a load or a store moves
  Registers results = 0;
  Registers advanced = 0;  // a pointer that is written back
  // What it reads, from the earliest stage to the latest.
  Registers pointers = 0;
  Registers shifted = 0;
  Registers operands = 0;
  Registers addend = 0;   // an accumulator, or the data of a store
  Registers implied = 0;  // status that it reads or writes, and that nothing waits for

  bool is_narrow() const { return bytes == 2; }
  bool is_indexed() const { return std::popcount(pointers) > 1; }
  bool accesses_memory() const { return kind >= Kind::load && kind <= Kind::vector_gather; }
  bool stores() const { return accesses_memory() && addend != 0; }
  bool multiplies() const { return kind == Kind::multiply || kind == Kind::long_multiply; }
  bool jumps() const {
    return (kind >= Kind::branch && kind <= Kind::loop_end) || (results & program_counter);
  }
  // Of a jump.
  bool is_indirect() const { return (results & program_counter) || (operands & core_registers); }
  // Of a wide instruction that takes two fetches.
  bool straddles() const { return !is_narrow() && address % 4 != 0; }
};

// One execution of an instruction.
struct Event {
  bool is_taken = false;
  bool is_mispredicted = false;
  bool is_in_flash = false;  // its first access
  uint8_t access_bytes = 0;
  int accesses = 0;  // none, if its condition fails
  uint32_t first_address = 0;

  bool is_unaligned() const { return accesses > 0 && first_address % access_bytes != 0; }
  bool splits_word() const { return accesses > 0 && first_address % 4 + access_bytes > 4; }
};

}  // namespace snugc::timing
