/* SPDX-License-Identifier: MIT */

/*
 * A log as report, diff and export see it: its inferences, completed from the
 * flags, placed in time and filtered, and then whatever the user should know.
 *
 * An inference with the firmware's clock has its own time. The others follow
 * each other end to end, and last a nanosecond a cycle if no clock rate is known.
 */
#pragma once

#include "ethosu/figures.h"
#include "source.h"
#include "util/array.h"

struct ethosu_span {
   struct ethosu_inference inference;
   uint32_t network;    /* counts up from 0 with each new name, NPU, product or format */
   uint64_t start, end; /* in nanoseconds, and never above ETHOSU_MAX_NS */
   bool has_duration;   /* false: these are cycles */
   bool is_sound;       /* it ran to its end, and so did its counters */
};

#define ETHOSU_MAX_NS (UINT64_C(1) << 61)

/* When one of its readings was taken. */
uint64_t ethosu_span_time(const struct ethosu_span *span, const struct ethosu_reading *reading);

struct ethosu_run {
   /* Returning false, after a message, ends the reading. */
   bool (*visit)(void *data, const struct ethosu_span *span);
   void *data;

   /* The results. */
   struct ethosu_losses losses;
   uint64_t sound, unsound; /* inferences */
   bool is_end_to_end;
   GT_ARRAY(char *) caveats;
   uint32_t loss_count; /* the first caveats, which are about the log and not about the flags */
};

/* False, after a message and with nothing to finish, if the log or a flag is unusable. */
bool ethosu_run_read(struct ethosu_run *run, const struct input *input,
                     const struct source_options *options);
void ethosu_run_finish(struct ethosu_run *run);

/* The rest of ethosu_source. */
int ethosu_report(const struct input *input, const struct source_options *options,
                  struct document *document);
int ethosu_export(const struct input *input, const struct source_options *options,
                  struct output_timeline *timeline);
