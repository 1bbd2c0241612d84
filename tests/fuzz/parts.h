// The readers that have files of their own, and what all of them share.
#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "base/file.h"
#include "compiler/compiler.h"

namespace snugc {

void read_model(std::string_view input);
// Flags, a model, and perhaps its front end, with `dashes` between them.
void read_model_with_flags(std::string_view input);
// The input is what a board sends; see board.cc.
void read_board(std::string_view input);

constexpr std::string_view dashes = "\n---\n";

// Takes all before the separator off the front.
std::string_view take_part(std::string_view& input, std::string_view separator);

// In an allocation of its own, so that a read past its end is seen.
SharedBytes copy_of(std::string_view input);

// For the readers that take only a path. The folder lasts as long as the process.
std::filesystem::path scratch_path(std::string_view name);
std::string saved_as(std::string_view name, std::string_view input);

// The same for the same input. Slow steps are taken only for some inputs.
size_t choice_for(std::string_view input);

// False if the step ends with a clean error. Anything else that is thrown is a fault.
bool is_accepted(const std::function<void()>& step);

// A convolution and a mean, of int8.
const Graph& small_network();

void compile_and_emit(const Graph& graph, const CompileOptions& options);

}  // namespace snugc
