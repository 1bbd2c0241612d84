#pragma once

namespace snugc {

// Holds back SIGINT, SIGTERM and SIGHUP until the end of the scope, so that what is declared after it is
// cleaned up first. Meanwhile, a file that outgrows its limit is an error and not a signal.
class DeferredInterrupts {
 public:
  DeferredInterrupts();
  DeferredInterrupts(const DeferredInterrupts&) = delete;
  DeferredInterrupts& operator=(const DeferredInterrupts&) = delete;
  ~DeferredInterrupts();
};

// Throws if a signal is being held back. Long work within such a scope calls it often.
void stop_if_interrupted();

}  // namespace snugc
