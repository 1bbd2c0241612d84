// A command as plain data. The parser, the help and the shell's completions are all made from it.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace snugc {

struct Flag {
  enum class Count {
    once,      // --ram 64K
    repeated,  // --dump lower --dump place
    list,      // -i a.npy b.npy
  };
  std::string names;  // "--ram", "-o,--output", or "MODEL" for a value that has no flag
  std::string value;  // what the help calls it; empty for a switch
  std::string help;
  // Called with each value, and for a switch with an empty one. A choice arrives spelt as it is listed.
  std::function<void(const std::string&)> take;
  std::vector<std::string> choices;  // in any letter case; none for any value
  Count count = Count::once;
  bool required = false;
  std::string group;  // a heading in the help
};
using Flags = std::vector<Flag>;

// What a flag's `take` and the command's `run` refer to must be kept alive by one of them.
struct Command {
  std::string name;
  std::string summary;
  Flags flags;
  std::function<int()> run;           // returns the exit code, or throws an Error
  std::vector<std::string> examples;  // whole command lines
};

inline auto store(std::string& target) {
  return [&target](const std::string& value) { target = value; };
}
inline auto store(std::vector<std::string>& target) {
  return [&target](const std::string& value) { target.push_back(value); };
}
inline auto set(bool& target, bool value = true) {
  return [&target, value](const std::string&) { target = value; };
}

inline Flags operator+(Flags first, const Flags& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Throws Fault::invalid, naming the flag, unless the text is a number from 0 to `most`.
double parse_number(const std::string& flag, const std::string& text, double most);

// Before any long work, so that a slip costs no wait. Throws Fault::invalid if `path` cannot be written, is
// `input`, or is a file without `mark`, which stands near the start of whatever that flag writes.
void check_destination(std::string_view flag, const std::filesystem::path& path, const std::string& input,
                       std::string_view mark);

// The required -o DIR.
Flag output_folder_flag(std::string& directory, std::string help);

Command compile_command();
Command analyze_command();
Command run_command();
Command validate_command();
Command explore_command();
Command ops_command();
Command targets_command();
Command alloc_command();
Command sweep_command();
Command quantize_command();
Command completion_command();

// In the order of the help.
std::vector<Command> all_commands();

}  // namespace snugc
