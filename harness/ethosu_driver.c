/* The slowest NPU that is allowed: it does nothing until it has been polled twice, or is waited for. */
#include "ethosu_driver.h"

#include "platform.h"
#include "simulator.h"

static struct ethosu_driver {
  bool is_reserved;
  int power_requests;
  const void *payload; /* NULL while it is idle */
  size_t payload_bytes;
  const uint64_t *bases;
  const size_t *sizes;
  int count;
  int polls;
} the_driver;

struct ethosu_driver *ethosu_reserve_driver(void) {
  require(!the_driver.is_reserved, "the NPU's driver is reserved twice, which would wait for ever");
  the_driver.is_reserved = true;
  return &the_driver;
}

void ethosu_release_driver(struct ethosu_driver *driver) {
  require(driver->is_reserved && !driver->payload && driver->power_requests == 0,
          "the NPU's driver is released while in use");
  driver->is_reserved = false;
}

int ethosu_request_power(struct ethosu_driver *driver) {
  driver->power_requests++;
  return 0;
}

void ethosu_release_power(struct ethosu_driver *driver) {
  require(driver->power_requests-- > 0, "the NPU's power is released twice");
}

/* NOLINTNEXTLINE(readability-non-const-parameter): Arm's driver writes to the bases */
int ethosu_invoke_async(struct ethosu_driver *driver, const void *payload, int payload_bytes, uint64_t *bases,
                        const size_t *sizes, int count, void *user) {
  (void)user;
  require(driver->is_reserved && !driver->payload, "the NPU is started while it is not free");
  require(count <= SIMULATOR_REGIONS && (uintptr_t)payload % 16 == 0,
          "the NPU's payload is misaligned, or has too many regions");
  *driver = (struct ethosu_driver){
      true, driver->power_requests, payload, (size_t)payload_bytes, bases, sizes, count, 0};
  return 0;
}

int ethosu_wait(struct ethosu_driver *driver, bool blocks) {
  require(driver->payload != NULL, "the NPU is waited for while it is idle");
  if (!blocks && driver->polls++ < 2) return 1;
  simulator_region regions[SIMULATOR_REGIONS] = {{0}};
  for (int i = 0; i < driver->count; i++) {
    require(driver->bases[i] % 16 == 0, "one of the NPU's regions is misaligned");
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes addresses as numbers */
    regions[i] = (simulator_region){(uint8_t *)(uintptr_t)driver->bases[i], driver->sizes[i]};
  }
  simulate(driver->payload, driver->payload_bytes, regions);
  driver->payload = NULL;
  return 0;
}
