#include "run/machine.h"

#include <cstdlib>
#include <sstream>

#include "base/error.h"
#include "base/os.h"
#include "base/text.h"

namespace snugc {
namespace {

std::string required_program(const std::string& name, std::string_view role, std::string_view remedy) {
  const std::optional<std::filesystem::path> path = os::find_program(name);
  if (!path) fail(Fault::invalid, "cannot find the {} '{}'; {}", role, printable(name), remedy);
  return path->string();
}

std::vector<std::string> host_compiler_command() {
  const char* chosen = std::getenv("CC");
  std::istringstream words(chosen != nullptr ? chosen : "");
  std::vector<std::string> command;
  for (std::string word; words >> word;) command.push_back(word);
  if (command.empty()) command.emplace_back("cc");
  command[0] =
      required_program(command[0], "C compiler", "install the Debian package gcc, or name another in $CC");
  return command;
}

}  // namespace

std::vector<std::string> command_of(const Tool& tool) {
  std::vector<std::string> command = {
      required_program(tool.program, tool.role, "install the Debian " + tool.packages)};
  command.insert(command.end(), tool.flags.begin(), tool.flags.end());
  return command;
}

std::vector<std::string> compiler_command(const std::optional<Board>& board) {
  if (!board) return host_compiler_command();
  std::vector<std::string> command = command_of(board->compiler);
  command.insert(command.end(), {"-nostartfiles", "-T" + board->name + ".ld"});
  return command;
}

std::string with_alignment_checks(const std::string& assembly) {
  std::istringstream lines(assembly);
  std::string text;
  size_t predicated_block = 0;  // nothing may go between VPST and the instructions that it governs
  for (std::string line; std::getline(lines, line); text += line + '\n') {
    const size_t start = line.find_first_not_of("0123456789: ");
    if (start == std::string::npos) continue;
    const std::string name = line.substr(start, line.find_first_of(". ", start) - start);
    const bool accesses = (name.starts_with("vldr") || name.starts_with("vstr")) && name.size() > 4 &&
                          (name[4] == 'w' || name[4] == 'h');
    if (!accesses && !name.starts_with("vpst")) continue;
    text += line.substr(0, start) + '\n';  // any label
    line.erase(0, start);
    if (!accesses) {
      predicated_block = text.size();
      continue;
    }
    const size_t base = line.find('[') + 1;
    text.insert(name.ends_with('t') ? predicated_block : text.size(),
                fmt::format("push {{r0}}\nldrex{} r0, [{}]\npop {{r0}}\n", name[4] == 'h' ? "h" : "",
                            line.substr(base, line.find_first_of(",]", base) - base)));
  }
  return text;
}

std::string missing_library_advice(const std::optional<Board>& board, const std::string& compiler_output) {
  for (const char* sign : {".h: No such file", ".h' file not found", "no include path", "cannot find -l"}) {
    if (compiler_output.find(sign) == std::string::npos) continue;
    return fmt::format("the compiler has no C library; install the Debian package {}",
                       board ? board->library_package : "libc6-dev");
  }
  return "";
}

}  // namespace snugc
