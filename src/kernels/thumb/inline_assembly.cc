// It reads what Routine has written for GNU's assembler, so both forms have the same instructions.
#include "kernels/thumb/inline_assembly.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <span>

#include "base/error.h"
#include "base/text.h"
#include "kernels/thumb/registers.h"
#include "timing/decode.h"

namespace snugc::thumb {
namespace {

using Text = std::string_view;

constexpr Text start_of_file = R"(#ifdef __ICCARM__
#pragma language = extended
#pragma diag_suppress = Pe826 /* only the assembly reads the parameters */
#define SNUG_ROUTINE __attribute__((naked))
#define SNUG_SYNTAX ""
#define SNUG_ALIGN "" /* its inline assembler takes no directive, and this one only saves time */
#else
#pragma GCC diagnostic ignored "-Woverlength-strings"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#if !defined(__clang__) && defined(__SSP_ALL__)
#pragma GCC optimize("no-stack-protector") /* GCC would put its guard even in a naked function */
#endif
#define SNUG_ROUTINE __attribute__((naked, aligned(4), no_instrument_function))
#define SNUG_SYNTAX " .syntax unified\n"
#define SNUG_ALIGN " .balign 4\n"
#endif

#if defined(__ARM_FEATURE_BTI_DEFAULT) && __ARM_FEATURE_BTI_DEFAULT
#define SNUG_ENTRY SNUG_SYNTAX " bti\n" /* routines are called through pointers */
#else
#define SNUG_ENTRY SNUG_SYNTAX
#endif
)";

std::vector<Text> lines_of(Text text) {
  std::vector<Text> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    lines.push_back(trimmed(text.substr(0, end)));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

// The first word, and the rest.
std::pair<Text, Text> split(Text line) {
  const size_t space = std::min(line.find(' '), line.size());
  return {line.substr(0, space), trimmed(line.substr(space))};
}

std::vector<Text> unrolled(std::span<const Text> lines) {
  std::vector<Text> all;
  std::vector<std::pair<size_t, int>> repeats;  // where each open one starts, and its count
  for (const Text line : lines) {
    if (const auto [word, rest] = split(line); word == ".rept") {
      repeats.emplace_back(all.size(), std::stoi(std::string(rest)));
    } else if (word == ".endr") {
      const auto [start, count] = repeats.back();
      repeats.pop_back();
      const std::vector<Text> once(all.begin() + static_cast<ptrdiff_t>(start), all.end());
      all.resize(start);
      for (int round = 0; round < count; ++round) all.insert(all.end(), once.begin(), once.end());
    } else {
      all.push_back(line);
    }
  }
  return all;
}

// A function cannot be defined by the name of its type, so the parameters come from the typedef.
std::string head_of_function(const Source& routine) {
  const std::string start = fmt::format("typedef void {}(", split(routine.declarations).first);
  for (const Source* header : with_all_needs(routine.needs)) {
    const Text text = header->declarations;
    if (const size_t at = text.find(start); at != Text::npos) {
      const size_t first = at + start.size();
      return fmt::format("SNUG_ROUTINE void {}(\n    {})", routine.name,
                         join(lines_of(text.substr(first, text.find(");", first) - first)), "\n    "));
    }
  }
  fail(Fault::internal, "the routine {} needs no header that has its type", routine.name);
}

// "subs r0, #1" is short for "subs r0, r0, #1".
std::string with_all_operands(Text mnemonic, const std::string& operands) {
  const size_t comma = operands.find(',');
  const std::string result = operands.substr(0, comma);
  if (std::ranges::count(operands, ',') != 1 || result == "pc") return operands;
  if (timing::is_among(mnemonic, "mul")) return operands + ", " + result;
  return timing::is_among(mnemonic, "add adc sub sbc rsb and orr eor bic lsl lsr asr ror")
             ? result + ", " + operands
             : operands;
}

class Translator {
 public:
  explicit Translator(const Source& source) : source_(source), lines_(unrolled(lines_of(source.assembly))) {}

  std::string text() && {
    for (size_t index = 0; index < lines_.size(); ++index) translate(index);
    return std::move(text_);
  }

 private:
  void translate(size_t index) {
    const Text line = lines_[index];
    const auto [word, rest] = split(line);
    const bool is_directive = line.starts_with('#') || (index > 0 && lines_[index - 1].ends_with('\\'));
    if (line.empty() || is_directive || line.starts_with("/*")) {
      append(text_, "{}{}\n", is_in_routine_ ? "      " : "", line);
    } else if (rest.starts_with(".req r")) {
      registers_[std::string(word)] = std::stoi(std::string(rest.substr(rest.rfind('r') + 1)));
    } else if (word == "snug_begin") {
      append(text_, "{} {{\n{}  __asm volatile(\n      SNUG_ENTRY\n", head_of_function(source_), legend());
      is_in_routine_ = true;
    } else if (word == "snug_end") {
      text_ += "  );\n}\n";
      is_in_routine_ = false;
    } else if (!is_in_routine_) {
      fail(Fault::invalid, "--assembly inline is for Cortex-M; this CPU's compilers all take GNU's assembly");
    } else if (word == ".balign") {
      text_ += "      SNUG_ALIGN\n";
    } else if (is_label(line)) {
      append(text_, "      \"{}:\\n\"\n", label_at(index));  // IAR's must start their line
    } else if (!word.starts_with(".cfi_") && word != "snug_saved_up_to") {
      const std::string operands =
          with_all_operands(word, with_label(index, with_plain_registers(rest, registers_)));
      append(text_, "      \" {}\\n\"\n", trimmed(fmt::format("{:<13} {}", word, operands)));
    }
  }

  std::string legend() const {
    std::map<int, std::vector<Text>> names;
    for (const auto& [name, number] : registers_) names[number].push_back(name);
    std::string text;
    for (const auto& [number, own] : names) append(text, "  /* r{}: {} */\n", number, join(own, ", "));
    return text;
  }

  static bool is_label(Text line) { return line.ends_with(':'); }

  std::string label_at(size_t index) const {
    const auto before = std::span(lines_).first(index);
    return fmt::format("{}_at{}", source_.name, std::ranges::count_if(before, is_label) + 1);
  }

  // A last operand such as 2b or 2f is the nearest label 2, back or forward.
  std::string with_label(size_t index, const std::string& operands) const {
    const size_t start = operands.rfind(' ') + 1;
    const Text last = Text(operands).substr(start);
    if (last.empty() || std::isdigit(last.front()) == 0) return operands;
    const std::string label = fmt::format("{}:", last.substr(0, last.size() - 1));
    while (lines_.at(index) != label) last.ends_with('f') ? ++index : --index;
    return operands.substr(0, start) + label_at(index);
  }

  const Source& source_;
  std::vector<Text> lines_;
  RegisterNumbers registers_;
  bool is_in_routine_ = false;
  std::string text_;
};

}  // namespace

std::string inline_assembly(const Source& source) {
  if (source.name == "thumb/routine") return std::string(start_of_file);
  // The file includes the kernels' header.
  return source.assembly == source.declarations ? "" : Translator(source).text();
}

}  // namespace snugc::thumb
