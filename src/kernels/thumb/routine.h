#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "program/kernel.h"

namespace snugc::thumb {

constexpr int link_register = 14;

// One function of Thumb-2 assembly, written an instruction at a time. It keeps count of its size and its
// stack, and describes its frame to debuggers.
class Routine {
 public:
  // The name must tell apart any two routines whose text differs. `c_type` is its function type.
  Routine(std::string name, std::string c_type, std::string_view purpose);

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
  // What `write` writes runs `count` times, and counts once in instructions().
  void repeat(int64_t count, const std::function<void()>& write);

  // to = from + value, in as many instructions as the value needs. The flags stay as they are.
  void add_constant(std::string_view to, std::string_view from, int64_t value);
  // Modulo 2^32.
  void set_constant(std::string_view to, int64_t value);

  // Saves r`first` to r`last`, and lr. Any below r4 are arguments, and become local words.
  void enter(int first, int last);
  void save_vectors(int count);  // from q4 on
  // These two add local words to the frame.
  void push(std::string_view registers, int count);
  void reserve(int bytes);
  void pop(std::string_view registers, int count);
  // Undoes them all, and returns.
  void leave();

  // How many have been written so far. Cost models take differences of it.
  int64_t instructions() const { return instructions_; }

  // Ends the name with a hash of the text so far, where it would otherwise have to spell out a whole layer.
  void name_by_content();

  // `headers` are the runtime sources that declare the C type, and check the CPU.
  SourceRef source(std::initializer_list<std::string_view> headers) const;

 private:
  void instruction(std::string_view text);
  void move_stack(int bytes);

  std::string name_;
  std::string c_type_;
  std::string head_;
  std::string body_;
  std::vector<std::string> register_names_;
  int64_t instructions_ = 0;
  int64_t repeated_instructions_ = 0;  // that repeat() adds
  int last_saved_ = 0;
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
