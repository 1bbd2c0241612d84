enum element_kind { IS_UNSIGNED, IS_SIGNED, IS_FLOAT };

struct stored_output {
  uint32_t count, element_bytes;
  enum element_kind kind;
  const uint8_t *least, *most; /* of each element, in each run; one array if it must be exact */
};

struct stored_input {
  uint32_t bytes;
  const uint8_t *runs;
};

/* A line of the table. */
struct stored_operator {
  const char *label;
  uint64_t estimated_cycles;
};

struct stored_task {
  int line;
  int has_checksum; /* only what must be exact has */
};
