#include "kernels/dsp/routine.h"

#include <algorithm>
#include <bit>

#include "kernels/runtime.h"

namespace snugc::dsp {

Routine::Routine(std::string name, std::string c_type, std::string_view purpose)
    : name_(std::move(name)), c_type_(std::move(c_type)), head_(fmt::format("/* {} */\n", purpose)) {}

void Routine::name_register(const std::string& name, int number) {
  append(head_, "    {:<10} .req r{}\n", name, number);
  register_names_.push_back(name);
}

void Routine::instruction(std::string_view text) {
  const size_t space = text.find(' ');
  append(body_, "    {:<7}{}\n", text.substr(0, space), text.substr(space));
  ++instructions_;
}

void Routine::label(int number) { append(body_, "{}:\n", number); }

void Routine::directive(std::string_view text) { append(body_, "    {}\n", text); }

void Routine::comment(std::string_view text) { append(body_, "    /* {} */\n", text); }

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

SourceRef Routine::source(std::string_view header) const {
  std::string text =
      fmt::format("{0}    snug_dsp_begin {1}\n{2}    .size {1}, . - {1}\n", head_, name_, body_);
  append(text, "    .irp name, {}\n    .unreq \\name\n    .endr\n", join(register_names_, ", "));
  return std::make_shared<Source>(Source{.name = name_,
                                         .declarations = fmt::format("{} {};\n", c_type_, name_),
                                         .assembly = std::move(text),
                                         .needs = {runtime_source("dsp/cpu"), runtime_source(header)}});
}

std::string name_part(int64_t number) { return fmt::format("{}{}", number < 0 ? "m" : "", std::abs(number)); }

SourceRef bundle(std::vector<SourceRef> sources) {
  std::erase(sources, nullptr);
  std::string name;
  for (const SourceRef& source : sources) append(name, "{}{}", name.empty() ? "" : " + ", source->name);
  return std::make_shared<Source>(Source{.name = std::move(name), .needs = std::move(sources)});
}

std::string address_of(const SourceRef& routine) { return routine ? routine->name : "NULL"; }

}  // namespace snugc::dsp
