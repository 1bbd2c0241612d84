#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

#include "base/text.h"
#include "program/kernel.h"

namespace snugc::pie {

// One function of Xtensa assembly, written an instruction at a time. An operand may be a register's name, or
// a label as @NAME. No core's pipeline is modelled, so it counts instructions, and each is priced as one
// cycle.
class Routine {
 public:
  using Writer = std::function<void()>;

  // The name must tell apart any two routines whose text differs. `registers` names a2 onwards, one or two
  // names each ("first/second"), starting with the arguments. The frame has `local_bytes` from a1 on, aligned
  // for vectors.
  Routine(std::string name, std::string c_type, std::string_view purpose,
          std::initializer_list<const char*> registers, int local_bytes = 0);

  template <typename... Args>
  void op(fmt::format_string<Args...> format, Args&&... args) {
    instruction(fmt::format(format, std::forward<Args>(args)...));
  }
  void label(std::string_view name);
  void comment(std::string_view text);

  // These two give the instructions of one time, which they leave out of any count around them.
  int64_t apart(const Writer& write);
  // As often as the register says, which may be never, and at no cost for a turn. These do not nest.
  int64_t loop(std::string_view count, const Writer& write);

  void set_constant(std::string_view to, int64_t value);
  void add_constant(std::string_view to, int64_t value, std::string_view spare);
  // The bytes from `from` to `last`, at any address. The other lanes are undefined.
  void load_unaligned(std::string_view to, std::string_view from, std::string_view last,
                      std::string_view spare_vector);

  // Of all that was not set apart.
  int64_t instructions() const { return instructions_; }
  const std::string& name() const { return name_; }

  // `header` is the runtime source that declares the C type.
  SourceRef source(std::string_view header) const;

 private:
  void instruction(std::string_view text);

  std::string name_;
  std::string c_type_;
  std::string text_;
  std::map<std::string, int, std::less<>> registers_;
  int64_t frame_bytes_;
  int64_t code_bytes_ = 0;
  int64_t instructions_ = 0;
  int loops_ = 0;
};

constexpr int64_t most_loop_bytes = 240;  // of 256, since the assembler may add padding

// Where a snug_patches has its members.
enum PatchesOffset {
  runs_at = 0,
  weights_at = 4,
  run_count_at = 8,
  run_bytes_at = 12,
  step_at = 16,
  channels_at = 20,
  out_step_at = 24,
  limits_at = 28
};

}  // namespace snugc::pie
