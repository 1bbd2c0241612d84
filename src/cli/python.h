// Some commands are run by the Python package. The program gives them a help and completions like the
// others', checks their flags, and hands over.
#pragma once

#include <memory>

#include "cli/command.h"

namespace snugc {

class PythonCall {
 public:
  // `extra` names the optional dependencies that the command cannot do without, if any.
  explicit PythonCall(std::string command, std::string extra = "");

  // A flag's `take`, which passes each value on as NAME=VALUE.
  std::function<void(const std::string&)> passed(const std::string& name) const;

  // To `main` in the module snugc._COMMAND_command, or to a message that says how to get the package.
  [[noreturn]] void hand_over() const;

 private:
  std::string command_;
  std::string extra_;
  std::shared_ptr<std::vector<std::string>> words_ = std::make_shared<std::vector<std::string>>();
};

}  // namespace snugc
