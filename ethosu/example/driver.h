/* SPDX-License-Identifier: MIT */

/*
 * Just enough of a driver to run a command stream, so that the example needs
 * nothing else. A real firmware has Arm's core driver, which calls the same hooks
 * at the same points.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct ethosu_driver;

void ethosu_inference_begin(struct ethosu_driver *driver, void *user);
void ethosu_inference_end(struct ethosu_driver *driver, void *user);

/* The stream is aligned to 16 bytes. `user` goes to the hooks. */
bool driver_run(const uint32_t *stream, uint32_t size, void *user);
