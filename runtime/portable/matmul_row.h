#pragma once

#include "common/matmul.h"

snug_matmul_row snug_plain_matmul_row;
