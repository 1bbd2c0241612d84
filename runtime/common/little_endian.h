#pragma once

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "this model reads its constants in place, which needs a little-endian CPU"
#endif
