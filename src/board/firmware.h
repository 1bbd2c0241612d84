// The C that checks a model on a real board. It adds files beside the model's own, and changes none of them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "board/expected.h"
#include "emit/emit.h"

namespace snugc {

struct SelfTest {
  Runs inputs;                      // of consecutive runs after one init
  std::optional<double> tolerance;  // as run/tolerance.h takes it; what must be exact still must
};

struct Firmware {
  std::vector<GeneratedFile> files;  // they refer to the model
  int64_t stored_bytes = 0;          // of the self-test's inputs and outputs
};

// The agent, and the self-test if there is one.
Firmware firmware_for(const Compilation& model, const std::optional<SelfTest>& self_test);

// What tells one board's model from another's, whatever its --name or package.
struct Identity {
  uint32_t model = 0;
  uint32_t plan = 0;
  std::string plan_in_words;
};
Identity identity_of(const Compilation& model);

// A run's stack is measured up to this depth.
int64_t painted_stack_bytes(const Module& module);

}  // namespace snugc
