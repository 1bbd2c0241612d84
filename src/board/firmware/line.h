/* What passes between snugc and the agent. Numbers are little-endian.
 *
 * A frame is a head, a body and the CRC-32 of both, between two flags. snugc sends a request, and repeats it
 * until a reply with its sequence number arrives whole. The agent answers a repeat with its last reply, so
 * it needs no clock, and does nothing twice. */
enum {
  LINE_VERSION = 1,
  LINE_FLAG = 0x7e,
  LINE_ESCAPE = 0x7d, /* stands before a byte that was a flag or an escape, */
  LINE_FLIP = 0x20,   /* and has this bit flipped */
  LINE_MOST_BODY_BYTES = 240
};

enum {
  /* Requests. The first two start a command, and end any that is under way. */
  LINE_HELLO = 1,
  LINE_RUN,  /* the body is one byte of options */
  LINE_NEXT, /* the body is what the last reply asked for */
  /* Replies. Their bodies, joined, are the command's results. */
  LINE_MORE,
  LINE_DONE,
  LINE_LOST /* the agent has not seen what came before the request */
};

enum { LINE_RESETS = 1, LINE_OBSERVES = 2, LINE_TRACES = 4 };

struct line_head {
  uint32_t sequence;
  uint32_t offset; /* with LINE_MORE, the agent asks for `bytes` of `input` from here on */
  uint16_t input;
  uint8_t bytes;
  uint8_t kind;
};

/* The results of LINE_HELLO, before the name of the cycle counter, a zero, and the plan in words. */
struct line_hello {
  uint32_t version;
  uint32_t model, plan; /* checksums */
  uint32_t has_right_weights;
};
