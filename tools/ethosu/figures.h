/* SPDX-License-Identifier: MIT */

/* What follows from an inference's counters. */
#pragma once

#include "formats/ethosu/log.h"

/* A short text, by value. */
struct ethosu_label {
   char text[96];
};

/* An event that counts the data beats of a port. */
struct ethosu_traffic {
   struct ethosu_label port;
   bool is_write;
};

bool ethosu_is_traffic(enum gt_ethosu_event event, struct ethosu_traffic *traffic);
bool ethosu_is_stall(enum gt_ethosu_event event);

/* The event's name, or "counter N" if it has none. */
struct ethosu_label ethosu_counter_name(enum gt_ethosu_event event, unsigned counter);

/* Such as "Ethos-U55-128", as far as it is known. */
struct ethosu_label ethosu_device_name(const struct ethosu_inference *inference);

/* Of a full beat. 0 if the product is not known. */
unsigned ethosu_beat_bytes(enum gt_ethosu_product product);

/* The NPU worked for `active` cycles out of `all`. Both are 0 if the counters do not tell. */
struct ethosu_activity {
   double active, all;
};

struct ethosu_activity ethosu_activity(const struct ethosu_inference *inference,
                                       const struct ethosu_reading *reading);

/* Active, yet with no beat. A model may leave one memory unused, so reads of both must be counted.
 */
bool ethosu_lacks_traffic(const struct ethosu_inference *inference);
