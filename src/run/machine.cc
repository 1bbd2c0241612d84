#include "run/machine.h"

#include <cstdlib>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "run/process.h"

namespace snugc {
namespace {

// As in the linker scripts.
constexpr int64_t flash_bytes = 16 << 20;
constexpr int64_t free_ram_bytes = (4096 - 64 - 32) << 10;

Board board_with(std::string name, const std::string& cpu, std::vector<std::string> flags = {}) {
  flags.push_back("-mcpu=" + cpu);
  return {std::move(name), cpu, std::move(flags), flash_bytes, free_ram_bytes};
}

std::string required_program(const std::string& name, std::string_view role, std::string_view remedy) {
  const std::optional<std::filesystem::path> path = find_program(name);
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

std::optional<Board> board_for(const Target& target) {
  const std::vector<Board> boards = {board_with("mps2-an386", "cortex-m4", {"-mfpu=fpv4-sp-d16"}),
                                     board_with("mps2-an500", "cortex-m7", {"-mfpu=fpv5-d16"}),
                                     board_with("mps2-an505", "cortex-m33", {"-mfpu=fpv5-sp-d16"}),
                                     board_with("mps3-an547", "cortex-m55")};
  std::optional<Board> nearest;
  for (const Board& board : boards) {
    if (find_target(board.cpu).instructions != target.instructions) continue;
    if (!nearest || board.cpu == target.cpu) nearest = board;
  }
  return nearest;
}

std::vector<std::string> compiler_command(const std::optional<Board>& board) {
  if (!board) return host_compiler_command();
  std::vector<std::string> command = {
      required_program("arm-none-eabi-gcc", "Arm compiler",
                       "install the Debian packages gcc-arm-none-eabi and libnewlib-arm-none-eabi"),
      "-mthumb", "-mfloat-abi=hard", "-nostartfiles", "-T" + board->name + ".ld"};
  command.insert(command.end(), board->cpu_flags.begin(), board->cpu_flags.end());
  return command;
}

std::vector<std::string> emulator_command(const Board& board) {
  return {required_program("qemu-system-arm", "emulator", "install the Debian package qemu-system-arm"),
          "-M",
          board.name,
          "-display",
          "none",
          "-monitor",
          "none",
          "-serial",
          "null",  //
          "-icount",
          "shift=7,align=off,sleep=off",
          "-semihosting-config",
          "enable=on,target=native",
          "-kernel"};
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
                       board ? "libnewlib-arm-none-eabi" : "libc6-dev");
  }
  return "";
}

}  // namespace snugc
