#include "run/sound.h"

#include <sndfile.h>

#include <algorithm>
#include <numeric>

#define BOOST_DLL_USE_STD_FS
#include <boost/dll/shared_library.hpp>

#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"
#include "ops/rewrite.h"
#include "run/values.h"

namespace snugc {
namespace {

#if defined _WIN32
constexpr const char* library_name = "sndfile.dll";
#elif defined __APPLE__
constexpr const char* library_name = "libsndfile.1.dylib";
#else
constexpr const char* library_name = "libsndfile.so.1";
#endif

// In [-1, 1].
std::vector<float> read_samples(const std::string& path, int rate_hz) {
  constexpr int64_t most_samples = 1 << 24;
  std::error_code error;
  const boost::dll::shared_library library(library_name, error, boost::dll::load_mode::search_system_folders);
  if (error) {
    fail(Fault::invalid,
         "WAV files need {}, which is Debian's libsndfile1, and libsndfile in conda-forge and Homebrew",
         library_name);
  }
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, decltype(&sf_close)> file(
      library.get<decltype(sf_open)>("sf_open")(path.c_str(), SFM_READ, &info),
      library.get<decltype(sf_close)>("sf_close"));
  if (!file)
    fail(Fault::invalid, "cannot read {}: {}", printable(path),
         library.get<decltype(sf_strerror)>("sf_strerror")(nullptr));
  if (info.samplerate != rate_hz) {
    fail(Fault::invalid,
         "{} has {} samples a second, not {}; resample it, or pass --sample-rate {} if the model takes that",
         printable(path), info.samplerate, rate_hz, info.samplerate);
  }
  if (info.frames > most_samples / info.channels)
    fail(Fault::invalid, "{} passes the limit of {} samples", printable(path), with_commas(most_samples));

  std::vector<float> samples(info.frames * info.channels);
  const int64_t count =
      library.get<decltype(sf_readf_float)>("sf_readf_float")(file.get(), samples.data(), info.frames);
  if (count <= 0) fail(Fault::invalid, "{} holds no sound", printable(path));
  for (int64_t index = 0; index < count; ++index) {
    const auto first = samples.begin() + index * info.channels;
    samples[index] = std::accumulate(first, first + info.channels, 0.0F) / static_cast<float>(info.channels);
  }
  samples.resize(count);
  return samples;
}

}  // namespace

bool is_sound_file(const std::string& path) { return to_lower(path).ends_with(".wav"); }

Array read_sound(const std::string& path, const Tensor& input, int rate_hz) {
  Tensor stored{path, input.type, {}, input.quantization};
  // A scale of 1 or more says that the model counts in steps of PCM.
  if (input.type == DType::int16 && (input.quantization.scales.empty() || input.quantization.scale() >= 1)) {
    stored.quantization.scales = {(input.quantization.scales.empty() ? 1 : input.quantization.scale()) /
                                  32768};
  }
  const bool is_quantized = element_bytes(input.type) <= 2 && stored.quantization.scales.size() == 1;
  if ((input.type != DType::float32 && !is_quantized) ||
      std::ranges::count_if(input.shape, [](int64_t extent) { return extent > 1; }) > 1) {
    fail(Fault::invalid,
         "{} is sound, but {} is not one row of samples; --front-end names a model that makes features",
         printable(path), describe(input));
  }
  std::vector<float> samples = read_samples(path, rate_hz);
  const int64_t runs = ceil_div(std::ssize(samples), element_count(input.shape));
  samples.resize(runs * element_count(input.shape));
  stored.shape = {std::ssize(samples)};
  const Tensor real{path, DType::float32, stored.shape, {}, owned_constant(samples)};
  Array array{std::string(name_of(input.type)), input.shape,
              (is_quantized ? fold_tensors(Convert{}, {real}, stored) : real).constant.value().all_bytes()};
  array.shape.insert(array.shape.begin(), runs);
  return array;
}

}  // namespace snugc
