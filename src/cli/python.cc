#include "cli/python.h"

#include <cstdlib>

#include "base/error.h"
#include "base/os.h"
#include "base/text.h"

namespace snugc {
namespace {

// Any Python 3 must get as far as the message. No module may come from the current folder.
constexpr const char* starter = R"(import sys
sys.path = [folder for folder in sys.path if folder]
import importlib, importlib.util
command, advice = sys.argv[1:3]
if importlib.util.find_spec('snugc') is None:
    sys.stderr.write('snugc: error: %s needs the Python package snugc, which %s lacks.\n%s\n'
                     % (command, sys.executable, advice))
    sys.exit(2)
sys.exit(importlib.import_module('snugc._%s_command' % command).main(sys.argv[3:])))";

}  // namespace

PythonCall::PythonCall(std::string command, std::string extra)
    : command_(std::move(command)), extra_(std::move(extra)) {}

std::function<void(const std::string&)> PythonCall::passed(const std::string& name) const {
  return [words = words_, name](const std::string& value) { words->push_back(name + "=" + value); };
}

void PythonCall::hand_over() const {
  const std::string advice = fmt::format(
      "With Python 3.11 or later, in a virtual environment, run this in snugc's source folder:\n"
      "  pip install \".{}\"\n"
      "For a release, put the path of its .whl file in place of the dot. Then run that environment's snugc, "
      "or set SNUGC_PYTHON to its python.",
      extra_.empty() ? "" : "[" + extra_ + "]");
  const char* const chosen = std::getenv("SNUGC_PYTHON");
  std::vector<std::string> words = {chosen != nullptr ? chosen
                                    : os::is_windows  ? "python"
                                                      : "python3",
                                    "-c", starter, command_, advice};
  words.insert(words.end(), words_->begin(), words_->end());
  os::hand_over_to(words);
  fail(Fault::invalid, "{} needs Python and its package snugc, and '{}' cannot be started.\n{}", command_,
       printable(words[0]), advice);
}

}  // namespace snugc
