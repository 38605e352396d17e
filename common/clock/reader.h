/* SPDX-License-Identifier: MIT */

/* Reads a GPU's timestamp counter through its kernel driver. Immutable after init. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct gt_counter;

/* One generation, and one way to read it. */
struct gt_clock_reader {
   const char *name;
   bool (*read)(const struct gt_counter *counter, uint64_t *ticks);

   /* Replaces the rate and width with the kernel's, where it can be asked. May be NULL. */
   void (*ask)(struct gt_counter *counter);
   uint64_t hz;
   unsigned bits;
};

struct gt_counter {
   int fd;
   uint32_t vendor; /* PCI */
   const struct gt_clock_reader *reader;
   bool (*read)(const struct gt_counter *counter, uint64_t *ticks);
   uint64_t hz;
   unsigned bits;
};

/* False, with nothing to finish, if the node's driver or chip has no counter that we can read. */
bool gt_counter_init(struct gt_counter *counter, const char *render_node);
void gt_counter_finish(struct gt_counter *counter);

/* Cut to the counter's width. */
bool gt_counter_read(const struct gt_counter *counter, uint64_t *ticks);

bool gt_intel_is_gen9(uint32_t pci_id);

/* Exact for any value: the product of ticks and 10^9 overflows long before a counter wraps. */
static inline uint64_t
gt_rescale(uint64_t value, uint64_t from_hz, uint64_t to_hz)
{
   return value / from_hz * to_hz + value % from_hz * to_hz / from_hz;
}
