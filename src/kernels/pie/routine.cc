#include "kernels/pie/routine.h"

#include "base/error.h"
#include "base/integers.h"
#include "kernels/runtime.h"

namespace snugc::pie {
namespace {

constexpr int64_t spill_bytes = 32;  // at the top of a frame, for the register window

int64_t low_byte(int64_t value) { return (value & 127) - (value & 128); }

}  // namespace

Routine::Routine(std::string name, std::string c_type, std::string_view purpose,
                 std::initializer_list<const char*> registers, int local_bytes)
    : name_(std::move(name)),
      c_type_(std::move(c_type)),
      frame_bytes_(round_up(local_bytes, 16) + spill_bytes) {
  append(text_, "/* {}", purpose);
  int number = 2;
  for (const std::string_view each : registers) {
    append(text_, "{}a{} {}", number % 7 == 2 ? "\n * " : ", ", number, each);
    registers_.emplace(each.substr(0, each.find('/')), number);
    registers_.emplace(each.substr(each.find('/') + 1), number++);
  }
  append(text_,
         " */\n    .section .text.{0}, \"ax\", @progbits\n    .balign 4\n    .global {0}\n"
         "    .type {0}, @function\n{0}:\n",
         name_);
  op("entry a1, {}", frame_bytes_);
}

void Routine::instruction(std::string_view text) {
  const std::string_view mnemonic = text.substr(0, text.find(' '));
  append(text_, "    {}", mnemonic);
  for (size_t at = mnemonic.size(); at < text.size();) {
    const size_t start = text.find_first_not_of(", ", at);
    const std::string_view operand = text.substr(start, text.find(',', start) - start);
    text_ += at == mnemonic.size() ? " " : ", ";
    if (const auto found = registers_.find(operand); found != registers_.end()) {
      append(text_, "a{}", found->second);
    } else if (operand.starts_with('@')) {
      append(text_, ".L{}_{}", name_, operand.substr(1));
    } else {
      text_ += operand;
    }
    at = start + operand.size();
  }
  text_ += '\n';
  code_bytes_ += mnemonic.starts_with("ee.vmulas") && mnemonic.ends_with('p') ? 4 : 3;  // those that load too
  ++instructions_;
}

void Routine::label(std::string_view name) { append(text_, ".L{}_{}:\n", name_, name); }

void Routine::comment(std::string_view text) { append(text_, "    /* {} */\n", text); }

int64_t Routine::apart(const Writer& write) {
  const int64_t before = std::exchange(instructions_, 0);
  write();
  return std::exchange(instructions_, before);
}

int64_t Routine::loop(std::string_view count, const Writer& write) {
  const std::string end = fmt::format("end{}", loops_++);
  op("loopnez {}, @{}", count, end);
  const int64_t start_bytes = code_bytes_, instructions = apart(write);
  invariant(code_bytes_ - start_bytes <= most_loop_bytes, "a loop's end is within its reach");
  label(end);
  return instructions;
}

void Routine::set_constant(std::string_view to, int64_t value) {
  if (value >= -2048 && value < 2048) return op("movi {}, {}", to, value);
  set_constant(to, (value - low_byte(value)) / 256);
  op("slli {0}, {0}, 8", to);
  if (low_byte(value) != 0) op("addi {0}, {0}, {1}", to, low_byte(value));
}

void Routine::add_constant(std::string_view to, int64_t value, std::string_view spare) {
  const int64_t low = low_byte(value), high = value - low;
  if (high < -32768 || high > 32512) {
    set_constant(spare, value);
    return op("add {0}, {0}, {1}", to, spare);
  }
  if (high != 0) op("addmi {0}, {0}, {1}", to, high);
  if (low != 0) op("addi {0}, {0}, {1}", to, low);
}

void Routine::load_unaligned(std::string_view to, std::string_view from, std::string_view last,
                             std::string_view spare_vector) {
  op("ee.ld.128.usar.ip {}, {}, 0", spare_vector, last);
  op("ee.ld.128.usar.ip {}, {}, 0", to, from);
  op("ee.src.q {0}, {0}, {1}", to, spare_vector);
}

SourceRef Routine::source(std::string_view header) const {
  return std::make_shared<Source>(
      Source{.name = name_,
             .declarations = fmt::format("{} {};\n", c_type_, name_),
             .assembly = fmt::format("{0}    .size {1}, . - {1}\n", text_, name_),
             .needs = {runtime_source("pie/cpu"), runtime_source(header)},
             .footprint = {.code_bytes = round_up(code_bytes_, 4), .stack_bytes = frame_bytes_}});
}

}  // namespace snugc::pie
