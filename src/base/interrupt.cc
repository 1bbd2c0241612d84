#include "base/interrupt.h"

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

#include "base/error.h"

namespace snugc {
namespace {

constexpr std::array signals = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};

// Signal handlers belong to the process, so scopes in all threads share this.
struct Deferral {
  std::atomic<int> held_signal = 0;
  std::mutex mutex;
  int scopes = 0;
  std::array<struct sigaction, signals.size()> earlier{};
};

Deferral& deferral() {
  static Deferral state;
  return state;
}

void hold(int signal) {
  if (signal != SIGXFSZ) deferral().held_signal = signal;
}

}  // namespace

DeferredInterrupts::DeferredInterrupts() {
  Deferral& state = deferral();
  const std::scoped_lock lock(state.mutex);
  if (state.scopes++ > 0) return;
  struct sigaction action {};
  action.sa_handler = hold;
  action.sa_flags = SA_RESTART;
  for (size_t i = 0; i < signals.size(); ++i) {
    sigaction(signals[i], nullptr, &state.earlier[i]);
    if (state.earlier[i].sa_handler != SIG_IGN) sigaction(signals[i], &action, nullptr);
  }
}

DeferredInterrupts::~DeferredInterrupts() {
  Deferral& state = deferral();
  const std::scoped_lock lock(state.mutex);
  if (--state.scopes > 0) return;
  for (size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &state.earlier[i], nullptr);
  if (const int signal = state.held_signal.exchange(0); signal != 0) std::raise(signal);
}

void stop_if_interrupted() {
  if (deferral().held_signal != 0) fail(Fault::invalid, "interrupted");
}

}  // namespace snugc
