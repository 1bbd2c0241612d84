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
  return Command{clang->string(), "--target=arm-none-eabi", "-fshort-enums"} +
         flags_for_headers_of(compiler_command(board), directory) + board.compiler.flags;
}

}  // namespace

std::string build_and_run(const std::filesystem::path& directory, const Toolchain& toolchain) {
  for (const EmbeddedFile& file : harness_files()) write_file(directory / file.path, file.text);
  std::filesystem::copy(SNUGC_BENCH_DIRECTORY, directory);
  const std::optional<Board> board = find_cpu(toolchain.target).board;
  Command strict = {
      "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror", toolchain.optimization};
  if (toolchain.uses_avx2) strict.emplace_back("-mavx2");
  if (board && board->is_process) {
    const Command sources = {"kernels.c", "assembly.S", "trials.c", "data.S", "bench.c", "fences_pages.c"};
    const os::ProcessResult built = build_image(board, strict + sources + platform_sources(board), directory);
    if (!built.failure.empty()) fail(Fault::internal, "{}:\n{}", built.failure, built.output);
    return os::run_process(command_to_run(board, directory), directory).output;
  }

  const Command machine = board ? Command{} : Command{"-g1", "-fno-pie", "-no-pie", "-fsanitize=address"};
  const Command compiler = compiler_command(board) + machine;
  if (toolchain.poses_as_iar) {
    strict = strict + Command{"-fgnuc-version=0",
                              "-U__clang__",
                              "-U__thumb__",
                              "-U__thumb2__",
                              "-D__ICCARM__",
                              "-Wno-unknown-pragmas",
                              "-Wno-overlength-strings",
                              "-Wno-unused-parameter"};
  }
  output_of(
      (toolchain.uses_clang ? clang_command(board.value(), directory) : compiler) + strict +
          Command{"-c", "kernels.c", toolchain.inlines_assembly ? "assembly.c" : "assembly.S", "trials.c"},
      directory);
  output_of(compiler +
                Command{"-O1", "-Wl,-z,noexecstack", "-o", "image", "kernels.o", "assembly.o", "trials.o",
                        "data.S", "bench.c"} +
                (board ? Command{"board.c", "fences_mpu.c"} : Command{"host.c", "fences_asan.c"}),
            directory);
  return os::run_process(command_to_run(board, directory), directory).output;
}

}  // namespace snugc
