// Makes assembly for an ESP32 or ESP32-S3 run on the one core of Debian's QEMU that comes near them.
//
// That core lacks the high multiplies and the S3's vector instructions. Each becomes one jump, by way of a
// stub, to harness/xtensa_model.c; only the jump is counted. And the only C library at hand is the ESP8266's,
// whose calls do not rotate the register window, so each call to it goes through an adapter.
#pragma once

#include <string>
#include <vector>

namespace snugc {

struct XtensaUnit {
  std::string name;  // of its source
  std::string assembly;
};

// The harness's files that are called as the C library is, and the compiler's further flags for them.
std::vector<std::string> xtensa_support_sources();
bool is_xtensa_support(const std::string& source);
std::vector<std::string> xtensa_support_flags();

// Takes a whole program, and adds a unit to it. Throws Fault::internal for an operand that the chip's
// assembler would refuse.
std::vector<XtensaUnit> for_xtensa_emulator(std::vector<XtensaUnit> units);

}  // namespace snugc
