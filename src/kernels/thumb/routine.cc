#include "kernels/thumb/routine.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "kernels/runtime.h"

namespace snugc::thumb {
namespace {

constexpr int first_preserved = 4;
constexpr int platform_register = 9;
constexpr int register_bytes = 4;
constexpr int vector_bytes = 16;
constexpr int64_t longest_instruction_bytes = 4;

// "r4-r7, lr"
std::string register_list(int first, int last, std::string_view final) {
  if (first > last) return std::string(final);
  return first == last ? fmt::format("r{}, {}", first, final)
                       : fmt::format("r{}-r{}, {}", first, last, final);
}

}  // namespace

Routine::Routine(std::string name, std::string c_type, std::string_view purpose)
    : name_(std::move(name)), c_type_(std::move(c_type)), head_(fmt::format("/* {} */\n", purpose)) {}

void Routine::name_register(const std::string& name, int number) {
  append(head_, "    {:<12} .req r{}\n", name, number);
  register_names_.push_back(name);
}

void Routine::name_registers(int first, std::initializer_list<const char*> names) {
  for (const char* name : names) name_register(name, first++);
}

void Routine::instruction(std::string_view text) {
  constexpr size_t mnemonic_columns = 13;
  const size_t space = std::min(text.find(' '), text.size());
  body_.append("    ").append(text.substr(0, space));
  if (space < text.size()) body_.append(mnemonic_columns - std::min(space, mnemonic_columns), ' ');
  body_.append(text.substr(space)).push_back('\n');
  ++instructions_;
}

void Routine::label(int number) { append(body_, "{}:\n", number); }

void Routine::comment(std::string_view text) { append(body_, "    /* {} */\n", text); }

void Routine::align_to_word() { body_ += "    .balign 4\n"; }

void Routine::repeat(int64_t count, const std::function<void()>& write) {
  const int64_t before = instructions_ + repeated_instructions_;
  append(body_, "  .rept {}\n", count);
  write();
  body_ += "  .endr\n";
  repeated_instructions_ += (count - 1) * (instructions_ + repeated_instructions_ - before);
}

void Routine::add_constant(std::string_view to, std::string_view from, int64_t value) {
  // An immediate is any 12-bit number, or 8 bits at any position.
  auto left = static_cast<uint32_t>(std::abs(value));
  while (left != 0 || to != from) {
    const uint32_t part = left < 4096 ? left : left & (0xff000000U >> std::countl_zero(left));
    op("{} {}, {}, #{}", value < 0 ? "sub" : "add", to, from, part);
    left -= part;
    from = to;
  }
}

void Routine::set_constant(std::string_view to, int64_t value) {
  const auto word = static_cast<uint32_t>(value);
  op("movw {}, #{}", to, word & 0xffff);
  if (word >> 16 != 0) op("movt {}, #{}", to, word >> 16);
}

void Routine::move_stack(int bytes) {
  stack_bytes_ += bytes;
  most_stack_bytes_ = std::max(most_stack_bytes_, stack_bytes_);
  append(body_, "    .cfi_def_cfa_offset {}\n", stack_bytes_);
}

void Routine::enter(int first, int last) {
  op("push {{{}}}", register_list(first, last, "lr"));
  move_stack((last - first + 2) * register_bytes);
  append(body_, "    snug_saved_up_to {}\n", last);
  last_saved_ = last;
  local_bytes_ = (first_preserved - first) * register_bytes;
}

void Routine::save_vectors(int count) {
  invariant(local_bytes_ == 0, "vectors are saved before any local word");
  op("vpush {{d8-d{}}}", 7 + 2 * count);
  move_stack(count * vector_bytes);
  saved_vectors_ = count;
}

void Routine::push(std::string_view registers, int count) {
  op("push {{{}}}", registers);
  move_stack(count * register_bytes);
  local_bytes_ += count * register_bytes;
}

void Routine::reserve(int bytes) {
  op("sub sp, sp, #{}", bytes);
  move_stack(bytes);
  local_bytes_ += bytes;
}

void Routine::pop(std::string_view registers, int count) {
  op("pop {{{}}}", registers);
  move_stack(-count * register_bytes);
  local_bytes_ -= count * register_bytes;
}

// Code may follow, and has the whole frame.
void Routine::leave() {
  const int whole_bytes = stack_bytes_;
  if (local_bytes_ > 0) {
    op("add sp, sp, #{}", local_bytes_);
    move_stack(-local_bytes_);
  }
  if (saved_vectors_ > 0) {
    op("vpop {{d8-d{}}}", 7 + 2 * saved_vectors_);
    move_stack(-saved_vectors_ * vector_bytes);
  }
  op("pop {{{}}}", register_list(first_preserved, last_saved_, "pc"));
  if (stack_bytes_ != whole_bytes) move_stack(whole_bytes - stack_bytes_);
}

// FNV-1a, which unlike std::hash is the same on every machine.
void Routine::name_by_content() {
  uint32_t hash = 2166136261U;
  for (const char letter : body_) hash = (hash ^ static_cast<uint8_t>(letter)) * 16777619U;
  append(name_, "_{:08x}", hash);
}

SourceRef Routine::source(std::initializer_list<std::string_view> headers) const {
  // The landing pad and the alignment take up to two more.
  const int64_t code_bytes = (instructions_ + repeated_instructions_ + 2) * longest_instruction_bytes;
  Source source{.name = name_,
                .declarations = fmt::format("{} {};\n", c_type_, name_),
                .assembly = fmt::format("{0}    snug_begin {1}\n{2}    snug_end {1}, {3}\n", head_, name_,
                                        body_, join(register_names_, ", ")),
                .needs = {runtime_source("thumb/routine")},
                .footprint = {.code_bytes = code_bytes, .stack_bytes = most_stack_bytes_}};
  for (const std::string_view header : headers) source.needs.push_back(runtime_source(header));
  if (last_saved_ >= platform_register) source.needs.push_back(runtime_source("thumb/r9"));
  return std::make_shared<Source>(std::move(source));
}

std::string name_part(int64_t number) { return fmt::format("{}{}", number < 0 ? "m" : "", std::abs(number)); }

std::string address_of(const SourceRef& routine) { return routine ? routine->name : "NULL"; }

}  // namespace snugc::thumb
