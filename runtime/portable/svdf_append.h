#pragma once

#include "portable/svdf_push.h"

snug_svdf_append snug_plain_svdf_append;
