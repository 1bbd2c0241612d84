#include "base/interrupt.h"

#include <mutex>

#include "base/error.h"
#include "base/os.h"

namespace snugc {
namespace {

// Signal handlers belong to the process, so scopes in all threads share this.
struct Scopes {
  std::mutex mutex;
  int count = 0;
};

Scopes& scopes() {
  static Scopes open;
  return open;
}

}  // namespace

DeferredInterrupts::DeferredInterrupts() {
  const std::scoped_lock lock(scopes().mutex);
  if (scopes().count++ == 0) os::hold_interrupts();
}

DeferredInterrupts::~DeferredInterrupts() {
  const std::scoped_lock lock(scopes().mutex);
  if (--scopes().count == 0) os::release_interrupts();
}

void stop_if_interrupted() {
  if (os::is_interrupt_held()) fail(Fault::invalid, "interrupted");
}

}  // namespace snugc
