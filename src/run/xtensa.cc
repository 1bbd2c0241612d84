#include "run/xtensa.h"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "base/embedded.h"
#include "base/error.h"
#include "base/text.h"

namespace snugc {

std::span<const EmbeddedFile> harness_files();

namespace {

constexpr const char* model_source = "xtensa_model.c";
constexpr const char* uncounted = "or a15, a15, a15\n";  // a block that starts so; see plugin/counter.cc

using Words = std::vector<std::string>;

Words words_of(std::string_view line) {
  std::istringstream stream(replace_all(std::string(line), ",", " "));
  Words words;
  for (std::string word; stream >> word && word[0] != '#';) words.push_back(word);
  return words;
}

struct Modelled {
  size_t number = 0;
  Words operands;  // each is a or q for a register, or LEAST:MOST:STEP
};

// The model declares each as OP("name operands").
std::map<std::string, Modelled> modelled_instructions() {
  const std::string_view text = std::ranges::find(harness_files(), model_source, &EmbeddedFile::path)->text;
  constexpr std::string_view start = "OP(\"";
  std::map<std::string, Modelled> all;
  for (size_t at = text.find(start); at != std::string_view::npos; at = text.find(start, at)) {
    at += start.size();
    const Words words = words_of(text.substr(at, text.find('"', at) - at));
    all.emplace(words[0], Modelled{all.size(), {words.begin() + 1, words.end()}});
  }
  return all;
}

std::optional<int> operand_value(const std::string& operand, const std::string& form) {
  const bool is_register = form == "a" || form == "q";
  if (is_register && !operand.starts_with(form)) return std::nullopt;
  int least = 0, most = form == "a" ? 15 : 7, step = 1, value = 0;
  if (!is_register) std::istringstream(replace_all(form, ":", " ")) >> least >> most >> step;
  std::istringstream digits(operand.substr(is_register ? 1 : 0));
  const bool is_allowed =
      digits >> value && digits.eof() && value >= least && value <= most && value % step == 0;
  return is_allowed ? std::optional(value) : std::nullopt;
}

// This assembler can miss a literal in the section that loads it, so the linker is left to find each.
std::string literal(std::string_view label, std::string_view symbol) {
  return fmt::format(".section .literal, \"ax\", @progbits\n.p2align 2\n.L{}: .long {}\n.text\n", label,
                     symbol);
}

// It lies within one page, so that the emulator starts a block only where it says `uncounted`. Its operands
// lie 12 bytes past the call's return.
std::string stub(size_t index, const Words& words, const Modelled& modelled) {
  std::string operands = std::to_string(modelled.number);
  for (size_t i = 0; i < std::max(modelled.operands.size(), words.size() - 1); ++i) {
    const std::optional<int> value = modelled.operands.size() == words.size() - 1
                                         ? operand_value(words[i + 1], modelled.operands[i])
                                         : std::nullopt;
    if (!value) fail(Fault::internal, "the chip has no instruction '{}'", join(words, " "));
    append(operands, ", {}", *value);
  }
  return fmt::format(
      ".p2align 5\n.Lstub{0}:\n{1}wur a0, threadptr\nl32r a0, .Lmodel\ncallx0 a0\n"
      "{1}rur a0, threadptr\nj .Lback{0}\n.space 3\n.short {2}\n",
      index, uncounted, operands);
}

// Stubs follow their function, within the reach of a jump.
std::string with_stubs(const std::string& assembly, const std::map<std::string, Modelled>& modelled) {
  std::istringstream lines(assembly);
  std::string text = literal("model", "model_enter"), stubs, loop_end;
  size_t count = 0;
  bool follows_jump = false;
  for (std::string line; std::getline(lines, line);) {
    const std::string_view code = trimmed(line);
    const bool is_data = code.starts_with('.') && !code.starts_with(".size") && !code.ends_with(':');
    const Words words = is_data ? Words{} : words_of(code);
    const auto found = words.empty() ? modelled.end() : modelled.find(words[0]);
    if (found != modelled.end()) {
      stubs += stub(count, words, found->second);
      append(text, "j .Lstub{0}\n.Lback{0}:\n", count++);
      follows_jump = true;
      continue;
    }
    if (!words.empty()) {
      if (words[0] == "loop" || words[0] == "loopnez" || words[0] == "loopgtz") loop_end = words.back() + ":";
      if (follows_jump && words[0] == loop_end) text += uncounted;  // a jump to a loop's end would leave it
      follows_jump = follows_jump && words[0].ends_with(':') && words[0] != loop_end;
      if (words[0] == ".size") text += std::exchange(stubs, "");
    }
    text += line + '\n';
  }
  invariant(stubs.empty(), "a function ends with .size");
  return text;
}

// Reading a15 first spills any caller that shares the window, so that the stack pointer may change.
std::string model_entry() {
  std::string saves, loads;
  for (int a = 1; a < 15; ++a) {
    append(saves, "s32i a{}, a15, {}\n", a, 4 * a);
    append(loads, "l32i a{}, a15, {}\n", a, 4 * a);
  }
  return literal("registers", "model_registers") + literal("execute", "model_execute") +
         literal("stack", "model_stack_top") +
         fmt::format(
             ".p2align 2\n.global model_enter\nmodel_enter:\n"
             "wsr a15, scompare1\nl32r a15, .Lregisters\n{}rsr a2, scompare1\ns32i a2, a15, 60\n"
             "rsr a2, sar\ns32i a2, a15, 64\nor a12, a0, a0\naddi a2, a0, 12\nl32r a1, .Lstack\n"
             "l32r a0, .Lexecute\ncallx0 a0\nor a0, a12, a12\nl32i a2, a15, 64\nwsr a2, sar\n"
             "{}l32i a15, a15, 60\nret\n",
             saves, loads);
}

// The 16 bytes below the stack pointer are the window's.
std::string library_adapter(const std::string& function) {
  return literal(function, function) +
         fmt::format(
             ".p2align 2\n.global windowed_{0}\nwindowed_{0}:\nentry a1, 32\nor a15, a0, a0\n"
             "addi a1, a1, -16\nl32r a0, .L{0}\ncallx0 a0\naddi a1, a1, 16\nor a0, a15, a15\nretw\n",
             function);
}

// Calls each(words) for the lines that start so.
template <typename Each>
void for_lines(const std::string& assembly, std::string_view start, Each each) {
  std::istringstream lines(assembly);
  for (std::string line; std::getline(lines, line);) {
    if (trimmed(line).starts_with(start)) each(words_of(line));
  }
}

// The compiler calls a function by way of a literal. What the program does not define is the library's.
std::set<std::string> library_functions(const std::vector<XtensaUnit>& units) {
  std::set<std::string> named, defined;
  for (const XtensaUnit& unit : units) {
    if (is_xtensa_support(unit.name)) continue;
    for_lines(unit.assembly, ".literal ", [&](const Words& words) { named.insert(words.back()); });
    for (const char* directive : {".type", ".glob"})
      for_lines(unit.assembly, directive, [&](const Words& words) { defined.insert(words.at(1)); });
  }
  std::erase_if(named, [&](const std::string& name) {
    return defined.contains(name) || name.find_first_of(".+-") != std::string::npos || name[0] <= '9';
  });
  return named;
}

}  // namespace

std::vector<std::string> xtensa_support_sources() { return {model_source, "xtensa_arithmetic.c"}; }

bool is_xtensa_support(const std::string& source) {
  return std::ranges::count(xtensa_support_sources(), source) > 0;
}

std::vector<std::string> xtensa_support_flags() {
  Words flags = {"-O2", "-ffreestanding"};
  for (const char* feature : {"-windowed", "-mul32high", "+bool", "+fp"})
    flags.insert(flags.end(), {"-Xclang", "-target-feature", "-Xclang", feature});
  return flags;
}

std::vector<XtensaUnit> for_xtensa_emulator(std::vector<XtensaUnit> units) {
  const std::map<std::string, Modelled> modelled = modelled_instructions();
  const std::set<std::string> functions = library_functions(units);
  for (XtensaUnit& unit : units) {
    if (is_xtensa_support(unit.name)) continue;
    unit.assembly = with_stubs(unit.assembly, modelled);
    for (const std::string& function : functions)
      unit.assembly = replace_all(unit.assembly, ", " + function + "\n", ", windowed_" + function + "\n");
  }
  std::string glue = model_entry();
  for (const std::string& function : functions) glue += library_adapter(function);
  units.push_back({"xtensa_model_glue", glue});
  return units;
}

}  // namespace snugc
