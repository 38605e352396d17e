/* SPDX-License-Identifier: MIT */

/*
 * Finds the Ethos-U read-outs in a console log, and hands them over one
 * inference at a time. It reports what the log says, and derives nothing.
 *
 * A read-out may stand anywhere in its line, among any other output. Line ends
 * of all kinds, a terminal's control sequences and stray control bytes make no
 * difference. Memory does not grow with the log's length.
 */
#pragma once

#include <stddef.h>

#include "ethosu/gt_ethosu_trace.h"
#include "formats/input.h"

/* The evaluation kit prints its idle cycles like one more counter. */
#define ETHOSU_MAX_COUNTS (GT_ETHOSU_MAX_COUNTERS + 1)

/* Of the inferences that have begun and not yet ended. */
#define ETHOSU_MAX_SAMPLES 1000000

#define ETHOSU_UNKNOWN_PRODUCT GT_ETHOSU_PRODUCT_COUNT
#define ETHOSU_DEFAULT_NAME "Inference"

enum ethosu_format {
   ETHOSU_OWN_LINES,
   ETHOSU_PMU_REPORT, /* ExecuTorch, Zephyr and Arm's core platform */
   ETHOSU_EVALUATION_KIT,
   ETHOSU_LINUX_STACK, /* NXP's delegate, and the runners of Arm's Linux driver stack */
};

/* Totals since an inference began. They never fall from one reading to the next. */
struct ethosu_reading {
   uint64_t ticks, cycles, counts[ETHOSU_MAX_COUNTS];
   uint32_t position;
};

struct ethosu_inference {
   enum ethosu_format format;
   char name[64];
   unsigned npu; /* below GT_ETHOSU_MAX_NPUS */

   enum gt_ethosu_product product;
   uint32_t macs;   /* 0: not known */
   uint64_t npu_hz; /* likewise */

   uint64_t clock_hz; /* of the ticks. 0: there are none */
   uint64_t start_ticks;

   /* GT_ETHOSU_NO_EVENT for a counter that is missing, and UNKNOWN_EVENT for one without a name. */
   enum gt_ethosu_event events[ETHOSU_MAX_COUNTS];
   struct ethosu_reading total;
   bool cycles_are_active; /* the cycle counter stood still while the NPU was idle */

   const struct ethosu_reading *samples;
   uint32_t sample_count;

   /* Some runtimes print one sum for several inferences, and perhaps the extremes. Else 0. */
   uint64_t runs; /* at least 1 */
   uint64_t min_cycles, max_cycles;

   bool failed, counts_lost, counts_low;
   uint32_t status; /* the register, in our own lines */
};

struct ethosu_losses {
   uint64_t damaged_lines, first_damaged_line; /* lines count from 1 */
   uint64_t newer_lines;                       /* in a version of our format that we do not know */
   uint64_t dropped_inferences, dropped_samples; /* by the firmware */
   uint64_t lost_inferences, lost_samples;       /* between the firmware and the log */
   uint64_t lack_cycles;                         /* read-outs of counters alone */
   bool ends_in_number;                          /* with no line end, so that it may be cut */
};

struct ethosu_visitor {
   /* What it is given lasts for the call. Returning false, after a message, ends the reading. */
   bool (*inference)(void *data, const struct ethosu_inference *inference);
   void *data;
};

/* Whether this is text with a read-out in it. It gives up early on binary data. */
bool ethosu_log_recognise(const uint8_t *bytes, size_t size);

/* False after a message. */
bool ethosu_log_read(const struct input *input, const struct ethosu_visitor *visitor,
                     struct ethosu_losses *losses);
