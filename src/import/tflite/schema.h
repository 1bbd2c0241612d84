// What flatc makes of tflite_schema.fbs.
#pragma once

#include <climits>

#undef ARG_MAX  // an operator's name, and a macro on macOS

#include <tflite_schema_generated.h>
