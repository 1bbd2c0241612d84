#pragma once

#include "common/layer_norm.h"

snug_moments_loop snug_plain_moments;
snug_normalize_loop snug_plain_normalize;
