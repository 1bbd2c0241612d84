#include "toolchain.h"

#include <vector>

#include "base/embedded.h"
#include "base/error.h"
#include "base/file.h"
#include "base/os.h"
#include "run/machine.h"

namespace snugc {

std::span<const EmbeddedFile> harness_files();

namespace {

using Command = std::vector<std::string>;

Command operator+(Command command, const Command& more) {
  command.insert(command.end(), more.begin(), more.end());
  return command;
}

std::string output_of(const Command& command, const std::filesystem::path& directory) {
  const os::ProcessResult result = os::run_process(command, directory);
  if (!result.failure.empty()) fail(Fault::internal, "{} failed:\n{}", command.front(), result.output);
  return result.output;
}

// Clang borrows the C library that GCC links.
Command clang_command(const Board& board, const std::filesystem::path& directory) {
  const auto clang = os::find_program("clang");
  if (!clang) fail(Fault::invalid, "cannot find clang; install the Debian package clang");
  write_file(directory / "probe.c", "#include <string.h>\n");
  const std::string headers = output_of(compiler_command(board) + Command{"-M", "probe.c"}, directory);
  const size_t end = headers.find("/string.h");
  const size_t first = headers.rfind(' ', end) + 1;
  return Command{clang->string(), "--target=arm-none-eabi", "-fshort-enums", "-isystem",
                 headers.substr(first, end - first)} +
         board.compiler.flags;
}

}  // namespace

std::string build_and_run(const std::filesystem::path& directory, const Toolchain& toolchain) {
  for (const EmbeddedFile& file : harness_files()) write_file(directory / file.path, file.text);
  std::filesystem::copy(SNUGC_BENCH_DIRECTORY, directory);
  const std::optional<Board> board = find_cpu(toolchain.target).board;
  const Command machine = board ? Command{} : Command{"-g1", "-fno-pie", "-no-pie", "-fsanitize=address"};
  const Command compiler = compiler_command(board) + machine;

  Command strict = {
      "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror", toolchain.optimization};
  if (toolchain.uses_avx2) strict.emplace_back("-mavx2");
  output_of((toolchain.uses_clang ? clang_command(board.value(), directory) : compiler) + strict +
                Command{"-c", "kernels.c", "assembly.S", "trials.c"},
            directory);
  output_of(compiler +
                Command{"-O1", "-Wl,-z,noexecstack", "-o", "image", "kernels.o", "assembly.o", "trials.o",
                        "data.S", "bench.c"} +
                (board ? Command{"board.c", "fences_mpu.c"} : Command{"host.c", "fences_asan.c"}),
            directory);

  const Command image = {(directory / "image").string()};
  return os::run_process(board ? command_of(board->emulator) + image : image, directory).output;
}

}  // namespace snugc
