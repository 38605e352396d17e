/* SPDX-License-Identifier: MIT */

/* --npu, --npu-events and --npu-clock, which fill in what a log does not say. */
#pragma once

#include "formats/ethosu/log.h"
#include "source.h"

struct ethosu_flags {
   enum gt_ethosu_product product;
   enum gt_ethosu_event events[GT_ETHOSU_MAX_COUNTERS];
   unsigned event_count;
   uint64_t npu_hz;

   const char *overruled; /* the name of one that a log has contradicted, or NULL */
};

/* False after a message. */
bool ethosu_flags_init(struct ethosu_flags *flags, const struct source_options *options);

/* Fills in from the flags, and works out the product where the counters give it away. */
void ethosu_flags_apply(struct ethosu_flags *flags, struct ethosu_inference *inference);
