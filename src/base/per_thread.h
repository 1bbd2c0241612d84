#pragma once

#ifdef __MINGW32__
#include <cxxabi.h>
#endif

namespace snugc {

// This thread's own T, which lasts as long as the thread. Use it for a thread_local that has a destructor:
// MinGW frees such a variable's storage before it runs that.
template <typename T>
T& per_thread() {
#ifdef __MINGW32__
  thread_local T* value = nullptr;
  if (value == nullptr) {
    value = new T;
    abi::__cxa_thread_atexit([](void* made) { delete static_cast<T*>(made); }, value, nullptr);
  }
  return *value;
#else
  thread_local T value;
  return value;
#endif
}

}  // namespace snugc
