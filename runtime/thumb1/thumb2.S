#ifndef __thumb2__
#error "This model needs the Thumb-2 instructions of a Cortex-M3: check -mcpu"
#endif
