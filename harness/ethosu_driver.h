/* A stand-in for Arm's core driver: the calls that generated code makes, served by the simulator. */
#ifndef ETHOSU_DRIVER_H
#define ETHOSU_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ethosu_driver;

struct ethosu_driver *ethosu_reserve_driver(void);
void ethosu_release_driver(struct ethosu_driver *driver);
int ethosu_request_power(struct ethosu_driver *driver);
void ethosu_release_power(struct ethosu_driver *driver);

/* The two arrays must last until the job has ended. */
int ethosu_invoke_async(struct ethosu_driver *driver, const void *payload, int payload_bytes, uint64_t *bases,
                        const size_t *sizes, int count, void *user);

/* 1 while the job runs, 0 once it has ended, and less on a fault. */
int ethosu_wait(struct ethosu_driver *driver, bool blocks);

#endif
