#include "kernels/thumb/routine.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/integers.h"
#include "kernels/runtime.h"
#include "kernels/thumb/registers.h"
#include "kernels/thumb/scheduler.h"
#include "timing/decode.h"

namespace snugc::thumb {
namespace {

using timing::Core;
using timing::Kind;

constexpr int first_preserved = 4;
constexpr int first_high = 8;
constexpr int platform_register = 9;
constexpr int register_bytes = 4;
constexpr int vector_bytes = 16;
constexpr int64_t landing_pad_bytes = 4;

std::string register_range(int first, int count) {
  return count == 1 ? fmt::format("r{}", first) : fmt::format("r{}-r{}", first, first + count - 1);
}

// "r4-r7, lr"
std::string register_list(int first, int last, std::string_view final) {
  if (first > last) return std::string(final);
  return first == last ? fmt::format("r{}, {}", first, final)
                       : fmt::format("r{}-r{}, {}", first, last, final);
}

// Beyond the time of as many rounds that go on.
int64_t loop_exit_cycles(const Prices& prices, const Line& jump) {
  timing::Pipeline pipeline(prices.core);
  const int64_t first = pipeline.execute(jump.instruction, {.is_taken = true});
  const int64_t usual = pipeline.execute(jump.instruction, {.is_taken = true});
  const int64_t last = pipeline.execute(jump.instruction, {.is_mispredicted = true});
  return first + last - 2 * usual - prices.jump_wait_cycles;
}

}  // namespace

Routine::Routine(const Prices& prices, std::string name, std::string c_type, std::string_view purpose)
    : prices_(prices),
      name_(std::move(name)),
      c_type_(std::move(c_type)),
      head_(fmt::format("/* {} */\n", purpose)),
      pipeline_(prices.core),
      pipeline_with_flash_(prices.core) {}

void Routine::name_register(const std::string& name, int number) {
  append(head_, "    {:<12} .req r{}\n", name, number);
  register_names_.push_back(name);
  register_numbers_[name] = number;
}

void Routine::name_registers(int first, std::initializer_list<const char*> names) {
  for (const char* name : names) name_register(name, first++);
}

std::string Routine::with_plain_registers(std::string_view arguments) const {
  return thumb::with_plain_registers(arguments, register_numbers_);
}

void Routine::instruction(std::string_view text) {
  const size_t space = std::min(text.find(' '), text.size());
  const std::string_view arguments = text.substr(std::min(space + 1, text.size()));
  Line line =
      describe(text.substr(0, space), arguments, with_plain_registers(arguments), conditions_left_ > 0);
  line.comment = std::exchange(comment_, "");
  conditions_left_ =
      line.instruction.kind == Kind::if_then ? line.governs : std::max(conditions_left_ - 1, 0);
  if ((line.instruction.operands & timing::stack_pointer) != 0 && !line.ends_block()) {
    end_block();
    has_pointer_into_frame_ = true;
  }
  if (has_pointer_into_frame_ && line.region == Region::frame) line.region = Region::rows;
  block_.push_back(std::move(line));
  if (block_.back().ends_block())
    end_block(block_.back().instruction.jumps() && arguments.ends_with(fmt::format("{}b", block_label_)));
}

// A Cortex-M3 or M4 fetches a word at a time, and falls behind on wide instructions that straddle two.
void Routine::keep_words_aligned() {
  const bool cares = core() == Core::m3 || core() == Core::m4;
  const auto is_narrow = [](const Line& line) { return line.instruction.is_narrow(); };
  for (auto line = block_.begin(); line != block_.end(); ++line) {
    if (cares && is_narrow(*line) && code_bytes_ % 4 == 0 && block_.end() - line > 3 &&
        std::none_of(line + 1, line + 4, is_narrow) &&
        timing::is_among(line->mnemonic, "ldr str add sub mov cmp asr lsl lsr")) {
      line->mnemonic += ".w";
      line->instruction.bytes = 4;
    }
    line->instruction.address = static_cast<uint32_t>(code_bytes_);
    code_bytes_ += line->instruction.bytes;
  }
}

Work Routine::run_block() {
  Work work;
  for (const Line& line : block_) {
    timing::Event in_flash = line.event;
    in_flash.is_in_flash = line.region == Region::weights;
    const int cycles = pipeline_.execute(line.instruction, line.event);
    work += {.cycles = cycles + (line.event.is_taken ? prices_.jump_wait_cycles : 0),
             .weight_bytes = in_flash.is_in_flash ? line.moved_bytes : 0,
             .bus_cycles = pipeline_with_flash_.execute(line.instruction, in_flash) - cycles};
  }
  return work;
}

void Routine::end_block(bool repeats) {
  if (block_.empty()) return;
  // Comments keep their places, since they speak of what follows rather than of one instruction.
  std::vector<std::string> comments;
  comments.reserve(block_.size());
  for (Line& line : block_) comments.push_back(std::move(line.comment));
  schedule(core(), block_, repeats);
  keep_words_aligned();
  if (repeats) run_block();
  work_ += run_block();
  for (size_t index = 0; index < block_.size(); ++index) {
    const Line& line = block_[index];
    body_ += comments[index];
    line.arguments.empty() ? append(body_, "    {}\n", line.mnemonic)
                           : append(body_, "    {:<13} {}\n", line.mnemonic, line.arguments);
    if (line.instruction.kind == Kind::branch) far_jump_bytes_ += 2;
  }
  last_line_ = std::move(block_.back());
  block_.clear();
  block_label_ = 0;
}

Work Routine::work() {
  end_block();
  return work_;
}

void Routine::label(int number) {
  end_block();
  append(body_, "{}:\n", number);
  block_label_ = number;
  label_offsets_bytes_[number] = code_bytes_;
}

void Routine::jump_back(std::string_view condition, int label) {
  constexpr int64_t reach_bytes = 248;
  constexpr int past_label = 99;
  invariant(condition == "ne" || condition == "eq", "a condition has a known opposite");
  int64_t distance_bytes = code_bytes_ - label_offsets_bytes_.at(label);
  for (const Line& line : block_) distance_bytes += line.instruction.bytes;
  if (distance_bytes <= reach_bytes || core() == Core::m3) {
    op("b{} {}b", condition, label);
    return;
  }
  op("b{} {}f", condition == "ne" ? "eq" : "ne", past_label);
  op("b {}b", label);
  this->label(past_label);
}

void Routine::comment(std::string_view text) { append(comment_, "    /* {} */\n", text); }

void Routine::align_to_word() {
  end_block();
  body_ += "    .balign 4\n";
  code_bytes_ = round_up(code_bytes_, 4);
}

Work Routine::times(int64_t count, const Writer& write) {
  const Work before = work();
  write();
  const Work once = work() - before;
  work_ = before + count * once;
  return once;
}

Work Routine::repeat(int64_t count, const Writer& write) {
  end_block();
  const int64_t before_bytes = code_bytes_;
  append(body_, "  .rept {}\n", count);
  block_label_ = 0;
  const Work once = times(count, [&] {
    write();
    end_block(count > 1);
  });
  body_ += "  .endr\n";
  code_bytes_ += (count - 1) * (code_bytes_ - before_bytes);
  return once;
}

Work Routine::loop(int label, int64_t count, const Writer& write) {
  if (core() != Core::m0plus && core() != Core::m7) align_to_word();
  this->label(label);
  const Work once = times(count, write);
  work_.cycles += loop_exit_cycles(prices_, last_line_);
  return once;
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
  if (~word < 256) return op("mvn {}, #{}", to, ~word);
  if (word > 0xffff && std::has_single_bit(word)) return op("mov {}, #{}", to, word);
  op("movw {}, #{}", to, word & 0xffff);
  if (word >> 16 != 0) op("movt {}, #{}", to, word >> 16);
}

void Routine::move_stack(int bytes) {
  end_block();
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

void Routine::enter_narrow(int high_count) {
  enter(first_preserved, first_high - 1);
  if (high_count == 0) return;
  for (int index = 0; index < high_count; ++index)
    op("mov r{}, r{}", first_preserved + index, first_high + index);
  op("push {{{}}}", register_range(first_preserved, high_count));
  move_stack(high_count * register_bytes);
  for (int index = 0; index < high_count; ++index)
    append(body_, "    .cfi_offset r{}, {}\n", first_high + index, index * register_bytes - stack_bytes_);
  saved_high_ = high_count;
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
  if (saved_high_ > 0) {
    op("pop {{{}}}", register_range(first_preserved, saved_high_));
    for (int index = 0; index < saved_high_; ++index)
      op("mov r{}, r{}", first_high + index, first_preserved + index);
    move_stack(-saved_high_ * register_bytes);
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
  end_block();
  uint32_t hash = 2166136261U;
  for (const char letter : body_) hash = (hash ^ static_cast<uint8_t>(letter)) * 16777619U;
  append(name_, "_{:08x}", hash);
}

SourceRef Routine::source(std::initializer_list<std::string_view> headers) {
  end_block();
  const int64_t code_bytes = round_up(landing_pad_bytes + code_bytes_ + far_jump_bytes_, 4);
  Source source{.name = name_,
                .declarations = fmt::format("{} {};\n", c_type_, name_),
                .assembly = fmt::format("{0}    snug_begin {1}\n{2}    snug_end {1}, {3}\n", head_, name_,
                                        body_, join(register_names_, ", ")),
                .needs = {runtime_source("thumb/routine")},
                .footprint = {.code_bytes = code_bytes, .stack_bytes = most_stack_bytes_}};
  for (const std::string_view header : headers) source.needs.push_back(runtime_source(header));
  if (last_saved_ + saved_high_ >= platform_register) source.needs.push_back(runtime_source("thumb/r9"));
  return std::make_shared<Source>(std::move(source));
}

std::string name_part(int64_t number) { return fmt::format("{}{}", number < 0 ? "m" : "", std::abs(number)); }

std::string address_of(const SourceRef& routine) { return routine ? routine->name : "NULL"; }

}  // namespace snugc::thumb
