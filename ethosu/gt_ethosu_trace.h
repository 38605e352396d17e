/* SPDX-License-Identifier: MIT */

/*
 * Measures inferences on an Ethos-U, and prints them as lines that `gputap
 * report`, `export` and `diff` read from a console log. Freestanding C.
 *
 *    begin    in the driver's ethosu_inference_begin(): programs the counters
 *    sample   optional, from a timer: notes the counts and the stream position
 *    end      in ethosu_inference_end(): notes the totals
 *    print    whenever the console may take its time
 *
 * The first three only put a record into the caller's buffer. When it is full
 * they count a drop, and never wait. Counts are totals since begin, in 64 bits,
 * so a sample that is dropped costs detail but changes no total.
 *
 * All calls for one trace run on one core. Sample may interrupt any other call,
 * and print may be interrupted by any. Begin and end must not interrupt sample
 * or each other: a timer's interrupt handler may sample, but not a thread that
 * the hooks' thread can preempt.
 */
#pragma once

#include "gt_ethosu_pmu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each line starts with both, as in "@gtu1". docs/ethos-u-library.md has the format. */
#define GT_ETHOSU_LINE_MARK "@gtu"
#define GT_ETHOSU_LINE_VERSION "1"

/* The flags of an inference. */
#define GT_ETHOSU_COUNTS_LOST 0x1u /* the NPU was reset, or someone else turned the PMU off */
#define GT_ETHOSU_COUNTS_LOW 0x2u  /* a counter may have wrapped more often than was seen */

#define GT_ETHOSU_MAX_NAME 40
#define GT_ETHOSU_MAX_NPUS 16

struct gt_ethosu_setup {
   uint16_t numbers[GT_ETHOSU_MAX_COUNTERS];
   char name[GT_ETHOSU_MAX_NAME + 1];
};

struct gt_ethosu_reading {
   uint64_t cycles, counts[GT_ETHOSU_MAX_COUNTERS];
   uint32_t position;
   uint32_t status, samples, dropped; /* at the end */
};

/* Private, with the two above, but for its size. An inference takes two, and one a sample. */
struct gt_ethosu_record {
   uint64_t time;
   uint32_t inference;
   char kind;
   uint8_t count, flags;

   union {
      struct gt_ethosu_setup begin;
      struct gt_ethosu_reading reading;
   };
};

struct gt_ethosu_trace_config {
   void *device;                    /* the NPU's base address, or whatever the bus takes */
   const struct gt_ethosu_bus *bus; /* NULL: gt_ethosu_mmio */
   uint32_t npu_hz;                 /* 0: not known */
   uint8_t npu;                     /* tells several apart; below GT_ETHOSU_MAX_NPUS */

   struct gt_ethosu_record *records;
   uint32_t record_count; /* at least 2 */

   /* Gets one whole line, with its "\n". It should go out in one piece. */
   void (*write)(void *user, const char *line);

   /*
    * An optional clock that counts up. If it has fewer than 64 bits, `clock_mask` has
    * them, and begin, sample or end must be called at least once for each of its wraps.
    */
   uint64_t (*now)(void *user);
   uint64_t clock_mask;
   uint32_t clock_hz;

   void *user;
};

/* Private, but for `pmu`. All zeroes is a trace that ignores every call. */
struct gt_ethosu_trace {
   struct gt_ethosu_pmu pmu;
   const struct gt_ethosu_trace_config *config;

   enum gt_ethosu_event events[GT_ETHOSU_MAX_COUNTERS]; /* for the next inference */
   unsigned event_count;
   uint64_t time;

   /* The inference that is being measured. */
   volatile bool in_hook;
   bool measuring;
   uint8_t count, flags;
   uint32_t inference, samples, dropped_samples;
   uint64_t start_time, cycles, counts[GT_ETHOSU_MAX_COUNTERS];

   /* The buffer is a ring. The hooks own the first line, and print owns the second. */
   volatile uint32_t write_index, written, dropped;
   volatile uint32_t read_index, printed, printed_drops;
};

/*
 * Call it after Arm's ethosu_init(). The configuration must outlive the trace.
 * After a failure the other calls do nothing, so the hooks need no check.
 *
 * It chooses NPU_ACTIVE and the data beats of the ports. On a U55 or U65, that
 * leaves no counter for writes to AXI1. A U85 also counts its MACs' work and stalls.
 */
enum gt_ethosu_result gt_ethosu_trace_init(struct gt_ethosu_trace *trace,
                                           const struct gt_ethosu_trace_config *config);

/*
 * Chooses events from the next inference on. Change them between runs of a network
 * to see more than there are counters. False, with no change, if there are none, too
 * many, or one that the product lacks. It must not overlap with begin.
 */
bool gt_ethosu_trace_set_events(struct gt_ethosu_trace *trace, const enum gt_ethosu_event *events,
                                unsigned count);

/* The name may be NULL. It is copied, up to GT_ETHOSU_MAX_NAME characters of ASCII. */
void gt_ethosu_trace_begin(struct gt_ethosu_trace *trace, const char *name);

/* Outside an inference it reads only the clock, and no register. */
void gt_ethosu_trace_sample(struct gt_ethosu_trace *trace);

void gt_ethosu_trace_end(struct gt_ethosu_trace *trace);

/* Prints and frees the records that are in the buffer now. It reads no register. */
void gt_ethosu_trace_print(struct gt_ethosu_trace *trace);

#ifdef __cplusplus
}
#endif
