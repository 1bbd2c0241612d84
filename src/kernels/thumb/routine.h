#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "kernels/thumb/line.h"
#include "program/kernel.h"

namespace snugc::thumb {

constexpr int link_register = 14;

// One function of Thumb assembly, written an instruction at a time. It orders each run of straight-line code
// for the core, keeps count of its time, size and stack, and describes its frame to debuggers.
class Routine {
 public:
  using Writer = std::function<void()>;

  // The name must tell apart any two routines whose text differs. `c_type` is its function type.
  Routine(const Prices& prices, std::string name, std::string c_type, std::string_view purpose);

  timing::Core core() const { return prices_.core; }

  // Several names may share a register, one for each job that it does.
  void name_register(const std::string& name, int number);
  void name_registers(int first, std::initializer_list<const char*> names);

  template <typename... Args>
  void op(fmt::format_string<Args...> format, Args&&... args) {
    instruction(fmt::format(format, std::forward<Args>(args)...));
  }
  void label(int number);
  void comment(std::string_view text);
  void align_to_word();
  // Nothing moves across this point.
  void end_block(bool repeats = false);

  // What `write` writes runs `count` times. Each of these gives the work of one time.
  // The assembler repeats it:
  Work repeat(int64_t count, const Writer& write);
  // It follows the label, and ends in a jump back there:
  Work loop(int label, int64_t count, const Writer& write);
  // It is reached in some other way. With a count of 0, work() leaves it out:
  Work times(int64_t count, const Writer& write);
  // For Armv6-M, whose conditional jumps are short: to a label of any distance above.
  void jump_back(std::string_view condition, int label);
  // What a forward jump adds when it is taken, which work() does not expect.
  Work taken_jump_work() const { return {.cycles = 1 + prices_.jump_wait_cycles}; }
  // For what runs more often than those can say.
  void count(const Work& more) { work_ += more; }

  // to = from + value, in as many instructions as the value needs. The flags stay as they are.
  void add_constant(std::string_view to, std::string_view from, int64_t value);
  // Modulo 2^32.
  void set_constant(std::string_view to, int64_t value);

  // Saves r`first` to r`last`, and lr. Any below r4 are arguments, and become local words.
  void enter(int first, int last);
  // With the instructions of Armv6-M: r4 to r7, lr, and then so many from r8 on. It overwrites r4 to r7.
  void enter_narrow(int high_count);
  void save_vectors(int count);  // from q4 on
  // These two add local words to the frame.
  void push(std::string_view registers, int count);
  void reserve(int bytes);
  void pop(std::string_view registers, int count);
  // Undoes them all, and returns.
  void leave();

  // Of all that has been written so far. It ends the block.
  Work work();

  // Ends the name with a hash of the text so far, where it would otherwise have to spell out a whole layer.
  void name_by_content();

  // `headers` are the runtime sources that declare the C type, and check the CPU.
  SourceRef source(std::initializer_list<std::string_view> headers);

 private:
  void instruction(std::string_view text);
  std::string with_plain_registers(std::string_view arguments) const;
  void keep_words_aligned();
  Work run_block();
  void move_stack(int bytes);

  Prices prices_;
  std::string name_;
  std::string c_type_;
  std::string head_;
  std::string body_;
  std::vector<std::string> register_names_;
  std::map<std::string, int, std::less<>> register_numbers_;
  std::map<int, int64_t> label_offsets_bytes_;
  std::vector<Line> block_;  // not yet in the body
  Line last_line_;
  std::string comment_;  // for the next instruction
  int conditions_left_ = 0;
  int block_label_ = 0;  // that the block starts at, if any
  bool has_pointer_into_frame_ = false;
  timing::Pipeline pipeline_;
  timing::Pipeline pipeline_with_flash_;  // as if the weights were on the other bus
  Work work_;
  int64_t code_bytes_ = 0;
  int64_t far_jump_bytes_ = 0;  // that the assembler may add
  int last_saved_ = 0;
  int saved_high_ = 0;  // by enter_narrow()
  int saved_vectors_ = 0;
  int local_bytes_ = 0;
  int stack_bytes_ = 0;
  int most_stack_bytes_ = 0;
};

// A number as part of a name: -3 is "m3".
std::string name_part(int64_t number);

// The routine's name as a C expression, or NULL.
std::string address_of(const SourceRef& routine);

}  // namespace snugc::thumb
