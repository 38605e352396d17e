/* SPDX-License-Identifier: MIT */

/*
 * The frames of each window: how long they took, what bound them, and which ones stuttered.
 *
 * A frame's work comes later in the file than the frame, and whether it stuttered depends on the
 * frames after it. So frames wait in a queue, and are judged in blocks once both have arrived.
 */
#pragma once

#include "analysis/distribution.h"
#include "analysis/ranking.h"
#include "trace/conduct.h"

#define HISTOGRAM_BARS 30

enum frame_bound {
   BOUND_CPU,
   BOUND_GPU,
   BOUND_DISPLAY,
   BOUND_UNKNOWN, /* the process has no timed work */
};

/* The parts of a frame's time, and the causes of a stutter. */
enum frame_part {
   PART_COMPILING,
   PART_GPU,
   PART_SUBMITTING,
   PART_CPU,
   PART_WAITING, /* while the GPU was idle; like the next */
   PART_DISPLAY,
   PART_COUNT,
};

/* NULL if unknown. */
const char *frame_bound_name(enum frame_bound bound);
const char *frame_part_name(enum frame_part part);

struct window;

struct judged_frame {
   const struct window *window;
   uint64_t number, start, duration;
   uint64_t usual_ns; /* the median of its neighbours */
   uint64_t gpu_ns, host_ns[LEDGER_HOST_ENTRIES];
   enum frame_bound bound;
   enum frame_part cause; /* of a stutter */
   bool is_startup, is_stutter;
};

struct ranked_frame {
   struct rank rank;
   struct judged_frame frame;
};

struct waiting_frame {
   uint64_t number, start, duration;
};

struct summary_process;

/* The kind is its process's index above its swapchain's number. */
struct window {
   struct row_key key;
   struct summary_process *process;
   uint32_t swapchain;    /* or 0 */
   char present_mode[32]; /* the last, or "" */

   struct distribution times, steady_times;

   /* Of the steady frames. A pause is a long stutter in which the program did nothing traced. */
   uint64_t histogram[HISTOGRAM_BARS], bound[BOUND_UNKNOWN + 1];
   uint64_t stutters, pauses, stutter_ns[PART_COUNT];
   struct judged_frame worst_stutter;

   GT_ARRAY(struct waiting_frame) waiting;
   uint64_t last_median, calm_parts[PART_COUNT];
};

/* The least time in a bar of the histogram. */
uint64_t histogram_edge(unsigned bar);

struct pacing {
   struct tally windows;
   struct ranking worst, stutters; /* of ranked frames */
   struct bin_pool *pool;
   bool has_start; /* the frames are those from the start of the recording */

   /* If set, gets each frame once it is judged. */
   void (*visit)(void *data, const struct judged_frame *frame);
   void *data;
};

void pacing_add_frame(struct pacing *pacing, struct summary_process *process,
                      const struct gt_read_span *frame);

/* After the last event. */
void pacing_settle(struct pacing *pacing);

void pacing_finish(struct pacing *pacing);
