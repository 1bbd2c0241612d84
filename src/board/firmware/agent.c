static int (*receive_byte)(void);
static void (*send_byte)(uint8_t byte);

static struct {
  struct line_head head;
  uint8_t body[LINE_MOST_BODY_BYTES + 4]; /* and the checksum */
} request, reply;
static uint32_t request_bytes, reply_bytes; /* of their bodies */

/* ---- Frames ---- */

static void send_reply(void) {
  const size_t bytes = sizeof reply.head + reply_bytes;
  const uint32_t checksum = snug_probe_checksum(0, &reply, bytes);
  memcpy(reply.body + reply_bytes, &checksum, sizeof checksum);
  send_byte(LINE_FLAG);
  for (size_t i = 0; i < bytes + sizeof checksum; i++) {
    const uint8_t byte = ((const uint8_t *)&reply)[i];
    const int escapes = byte == LINE_FLAG || byte == LINE_ESCAPE;
    if (escapes) send_byte(LINE_ESCAPE);
    send_byte(escapes ? (uint8_t)(byte ^ LINE_FLIP) : byte);
  }
  send_byte(LINE_FLAG);
}

/* Reads up to the next flag, and returns whether that ends a whole request. */
static int receive_request(void) {
  const uint32_t residue = 0x2144df1c; /* the checksum of any bytes that end with their own */
  size_t bytes = 0;
  int flip = 0;
  for (int byte = receive_byte(); byte != LINE_FLAG; byte = receive_byte()) {
    if (byte < 0 || bytes > sizeof request) continue;
    if (byte != LINE_ESCAPE && bytes++ < sizeof request)
      ((uint8_t *)&request)[bytes - 1] = (uint8_t)(byte ^ flip);
    flip = byte == LINE_ESCAPE ? LINE_FLIP : 0;
  }
  request_bytes = (uint32_t)(bytes - sizeof request.head - sizeof residue);
  return request_bytes <= LINE_MOST_BODY_BYTES && snug_probe_checksum(0, &request, bytes) == residue &&
         request.head.kind < LINE_MORE; /* a terminal may echo a reply */
}

/* Replies, and waits for a new request. Returns whether that is the next of the same conversation. */
static int exchange(uint8_t kind) {
  reply.head.kind = kind;
  reply.head.sequence = request.head.sequence;
  do {
    send_reply();
    while (!receive_request()) continue;
  } while (request.head.sequence == reply.head.sequence);
  reply_bytes = reply.head.bytes = 0;
  return request.head.sequence == reply.head.sequence + 1;
}

/* ---- A command's inputs and results, as streams ---- */

static int follows;      /* the request is the next of the same conversation */
static int is_abandoned; /* the request is not for the command under way, which then runs out in silence */

static void go_on(void) {
  const uint32_t asked_bytes = reply.head.bytes;
  follows = exchange(LINE_MORE);
  is_abandoned = !follows || request.head.kind != LINE_NEXT || request_bytes != asked_bytes;
}

static void put(const void *data, size_t bytes) {
  for (size_t i = 0; i < bytes && !is_abandoned; i++) {
    reply.body[reply_bytes++] = ((const uint8_t *)data)[i];
    if (reply_bytes == LINE_MOST_BODY_BYTES) go_on();
  }
}

static int get(int input, uint32_t offset, void *destination, uint32_t bytes) {
  for (uint32_t done = 0; done < bytes && !is_abandoned; done += request_bytes) {
    reply.head.input = (uint16_t)input;
    reply.head.offset = offset + done;
    reply.head.bytes = (uint8_t)(bytes - done < LINE_MOST_BODY_BYTES ? bytes - done : LINE_MOST_BODY_BYTES);
    go_on();
    if (!is_abandoned) memcpy((uint8_t *)destination + done, request.body, request_bytes);
  }
  return is_abandoned;
}

/* ---- Commands ---- */

static void say_hello(void) {
  const struct line_hello hello = {LINE_VERSION, AGENT_MODEL, AGENT_PLAN,
                                   (uint32_t)snug_probe_has_right_weights()};
  put(&hello, sizeof hello);
  for (const char *letter = snug_probe.counter; *letter; letter++) put(letter, 1);
  put("\0" AGENT_PLAN_IN_WORDS, sizeof AGENT_PLAN_IN_WORDS);
}

static void put_rows(int task, int first_row, int row_count, const void *rows, uint32_t bytes) {
  const int32_t header[] = {task, first_row, row_count};
  put(header, sizeof header);
  put(rows, bytes);
}

/* The results are any traced rows, -1, the cycles and the stack, any steps and cycles of each task, the
 * outputs, any checksum of each task, and the status. A run that fails ends early, with its status. */
static int32_t perform(int options) {
  const int tasks = options & LINE_OBSERVES ? PROBE_TASKS : 0;
  int32_t status = options & LINE_RESETS ? snug_probe_reset() : 0;
  if (status != 0) return status;
  status = options & LINE_OBSERVES ? snug_probe_observe(options & LINE_TRACES ? put_rows : NULL)
                                   : snug_probe_measure();
  if (status != 0) return status;

  const int32_t end_of_trace = -1;
  const uint64_t cost[] = {snug_probe.cycles, snug_probe.stack_bytes};
  put(&end_of_trace, sizeof end_of_trace);
  put(cost, sizeof cost);
  for (int task = 0; task < tasks; task++) {
    const uint64_t tally[] = {snug_probe.tasks[task].steps, snug_probe.tasks[task].cycles};
    put(tally, sizeof tally);
  }
  for (int i = 0; i < SNUG_OUTPUT_COUNT; i++) put(snug_probe_result(i), output_bytes[i]);
  for (int task = 0; task < tasks; task++) put(&snug_probe.tasks[task].checksum, sizeof(uint32_t));
  return 0;
}

void snug_serve_in(const snug_context *context, int (*receive)(void), void (*send)(uint8_t byte)) {
  int has_state = 0; /* that the last run left */
  receive_byte = receive;
  send_byte = send;
  snug_probe_attach(context, get);
  while (!receive_request()) continue;
  for (;;) {
    const int options = request.body[0];
    uint8_t kind = LINE_DONE;
    is_abandoned = 0;
    if (request.head.kind == LINE_HELLO) {
      has_state = 0;
      say_hello();
    } else if (request.head.kind == LINE_RUN && follows && (has_state || (options & LINE_RESETS))) {
      const int32_t status = perform(options);
      put(&status, sizeof status);
      has_state = status == 0 && !is_abandoned;
    } else {
      kind = LINE_LOST;
    }
    if (!is_abandoned) follows = exchange(kind);
  }
}

void snug_serve(int (*receive)(void), void (*send)(uint8_t byte)) {
  snug_serve_in(snug_probe_own_memory(), receive, send);
}
