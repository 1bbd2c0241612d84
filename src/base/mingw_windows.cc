// The linker puts these in place of functions of MinGW's libraries; see CMakeLists.txt.
#include <cmath>
#include <codecvt>
#include <numbers>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker chooses these names

// GCC 12 writes a path as UTF-8, but reads one as Latin-1, through codecvt<wchar_t, char>::do_in.
extern "C" std::codecvt_base::result __wrap__ZNKSt7codecvtIwciE5do_inERiPKcS3_RS3_PwS5_RS5_(
    const void* /*self*/, std::mbstate_t& state, const char* from, const char* from_end,
    const char*& from_next, wchar_t* to, wchar_t* to_end, wchar_t*& to_next) {
  return std::codecvt_utf8_utf16<wchar_t>().in(state, from, from_end, from_next, to, to_end, to_next);
}

// The x87 knows 66 bits of pi, so where a Fourier table is nearly zero it would differ from other systems'.
extern "C" void __wrap_sincos(double angle, double* sine, double* cosine) {
  constexpr long double quarter_turn_high = 0x1.921fb544p0L,
                        quarter_turn_low = 6.0771005065061926014751442e-11L;
  const long double quarters = std::abs(angle) < 0x1p30 ? std::rint(angle * 2 / std::numbers::pi) : 0;
  const long double rest =
      quarters == 0 ? angle : angle - quarters * quarter_turn_high - quarters * quarter_turn_low;
  const long double values[] = {std::sin(rest), std::cos(rest), -std::sin(rest), -std::cos(rest)};
  *sine = static_cast<double>(values[static_cast<int>(quarters) & 3]);
  *cosine = static_cast<double>(values[(static_cast<int>(quarters) + 1) & 3]);
}

extern "C" double __wrap_sin(double angle) {
  double sine = 0, cosine = 0;
  __wrap_sincos(angle, &sine, &cosine);
  return sine;
}

extern "C" double __wrap_cos(double angle) {
  double sine = 0, cosine = 0;
  __wrap_sincos(angle, &sine, &cosine);
  return cosine;
}

// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
