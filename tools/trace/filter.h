/* SPDX-License-Identifier: MIT */

/* Which events of a trace the user asked for. */
#pragma once

#include "formats/trace/excerpt.h"
#include "formats/trace/reader.h"
#include "source.h"
#include "util/macros.h"

struct filter {
   const struct source_options *options;
   uint64_t from, to;            /* on the trace's clock */
   struct gt_time_range excerpt; /* which they lie within */
};

/* Times count from the first event, so a filter by time reads the trace. False after a message. */
bool filter_init(struct filter *filter, const struct input *input,
                 const struct source_options *options);

bool filter_matches(const char *glob, const char *text);
bool filter_matches_process(const char *glob, const struct gt_read_process *process);

static inline bool
filter_takes_name(const struct filter *filter, const char *name)
{
   return !filter->options->name || filter_matches(filter->options->name, name);
}

static inline bool
filter_takes_process(const struct filter *filter, const struct gt_read_process *process)
{
   return !filter->options->process || filter_matches_process(filter->options->process, process);
}

/* Whether the slice's process and queue are wanted. */
static inline bool
filter_takes_queue(const struct filter *filter, const struct gt_read_slice *slice)
{
   const char *glob = filter->options->queue;

   /* A queue's name ends in a pid, which nobody knows beforehand, so any part of it will do. */
   return filter_takes_process(filter, slice->process) &&
          (!glob || strstr(slice->queue, glob) || filter_matches(glob, slice->queue));
}

/* An event is counted where it starts. */
static inline bool
filter_takes_time(const struct filter *filter, uint64_t start)
{
   return start >= filter->from && start < filter->to;
}

/* The part of an event that lies in the range. False if it neither starts there nor reaches in. */
static inline bool
filter_clip(const struct filter *filter, uint64_t start, uint64_t duration,
            struct gt_time_range *time)
{
   *time = (struct gt_time_range){MAX2(start, filter->from), MIN2(start + duration, filter->to)};
   return time->from < time->to || filter_takes_time(filter, start);
}
