// WAV files as a model's input. libsndfile reads them. It is loaded only then, so that snugc runs without it.
#pragma once

#include <string>

#include "graph/graph.h"
#include "run/npy.h"

namespace snugc {

constexpr int usual_sample_rate_hz = 16000;

bool is_sound_file(const std::string& path);

// The file's channels are mixed into one, and cut into as many runs of `input` as they fill; silence
// completes the last. Throws Fault::invalid, as for another rate: nothing is resampled.
Array read_sound(const std::string& path, const Tensor& input, int rate_hz);

}  // namespace snugc
