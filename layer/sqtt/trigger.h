/* SPDX-License-Identifier: MIT */

/* Turns --sqtt into the spans of work to capture. Not thread safe. All zeroes is a new one. */
#pragma once

#include <sys/stat.h>

#include "util/options.h"

/* A capture starts with the first submit of its span. A label's span ends when the label does. */
struct span {
   enum gt_sqtt_trigger unit; /* never GT_SQTT_FILE */
   struct gt_range range;     /* for a label, the first is a submit */
};

/* The labels on a queue, as far as label= cares. */
enum label_step {
   LABEL_PUSH,
   LABEL_PUSH_WANTED,
   LABEL_POP,
};

struct label_nest {
   uint64_t depth, wanted_depth; /* of the outermost wanted label that is open, or 0 */
};

struct label_watch {
   struct label_nest in_buffers, on_queue;
   bool has_begun; /* a wanted one, since the last submit */
};

/* The push for a label of this name. */
enum label_step label_push_step(const char *text);
void label_watch_step(struct label_watch *watch, struct label_nest *nest, enum label_step step);

static inline bool
label_watch_is_open(const struct label_watch *watch)
{
   return watch->in_buffers.wanted_depth || watch->on_queue.wanted_depth;
}

struct trigger {
   uint64_t fired;
   unsigned next_range;
   bool wants_frame; /* the file appeared during an earlier frame */
   struct stat file; /* as it was when it last fired */
};

/* Whether a capture is to start with this submit. Only ask where one could. */
bool trigger_fires(struct trigger *trigger, uint64_t submission, const struct label_watch *labels,
                   struct span *span);

void trigger_note_present(struct trigger *trigger);

/* Says what was asked for and never came. */
void trigger_finish(struct trigger *trigger);

/* "frame" or "submit": what the span's first counts. */
const char *span_unit_name(const struct span *span);
