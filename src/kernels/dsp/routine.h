#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "program/kernel.h"

namespace snugc::dsp {

// One function of Thumb-2 assembly, written an instruction at a time.
class Routine {
 public:
  // The name must tell apart any two routines whose text differs. `c_type` is its function type.
  Routine(std::string name, std::string c_type, std::string_view purpose);

  // Several names may share a register, one for each job that it does.
  void name_register(const std::string& name, int number);

  template <typename... Args>
  void op(fmt::format_string<Args...> format, Args&&... args) {
    instruction(fmt::format(format, std::forward<Args>(args)...));
  }
  void label(int number);
  void directive(std::string_view text);
  void comment(std::string_view text);

  // to = from + value, in as many instructions as the value needs.
  void add_constant(std::string_view to, std::string_view from, int64_t value);

  // How many have been written so far. Cost models take differences of it.
  int64_t instructions() const { return instructions_; }

  // `header` is the runtime source that declares the C type.
  SourceRef source(std::string_view header) const;

 private:
  void instruction(std::string_view text);

  std::string name_;
  std::string c_type_;
  std::string head_;
  std::string body_;
  std::vector<std::string> register_names_;
  int64_t instructions_ = 0;
};

// A number as part of a name: -3 is "m3".
std::string name_part(int64_t number);

// A source with no text of its own, for a kernel that needs several. Null entries are left out.
SourceRef bundle(std::vector<SourceRef> sources);

// The routine's name as a C expression, or NULL.
std::string address_of(const SourceRef& routine);

}  // namespace snugc::dsp
