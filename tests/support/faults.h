#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string_view>

#include "base/error.h"

namespace snugc {

// For EXPECT_TRUE: whether `action` throws this fault, with `text` in its message.
inline testing::AssertionResult fails_with(Fault fault, std::string_view text,
                                           const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.fault() == fault && std::string_view(error.what()).find(text) != std::string_view::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "fault " << static_cast<int>(error.fault()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace snugc
