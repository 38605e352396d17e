/* SPDX-License-Identifier: MIT */

/* A thread trace as report, diff and export see it: analysed, named and filtered. */
#pragma once

#include "formats/rgp/analysis.h"
#include "formats/rgp/counters.h"
#include "source.h"

struct thread_trace {
   const struct input *input;
   const struct source_options *options;
   struct tt_analysis analysis;
   struct tt_counters counters;
   bool *is_selected; /* of each event, by the filters */
};

/* Those of --code. False, after a message, if one cannot be opened. */
bool add_code_files(struct thread_trace *trace);

/* Text that is worked out from numbers. */
struct short_text {
   char chars[48];
};

/* The pipeline's name, its kernel's, or its hash in `storage`. NULL if there is none of them. */
const char *event_pipeline(struct thread_trace *trace, const struct tt_event *event,
                           struct short_text *storage);

/* A label's text, the pipeline, or the call. */
const char *event_name(struct thread_trace *trace, const struct tt_event *event,
                       struct short_text *storage);

const char *kind_name(enum tt_event_kind kind);
struct short_text queue_name(unsigned pipe);
struct short_text size_text(uint32_t x, uint32_t y, uint32_t z);
struct short_text hash_text(uint64_t hash);

/* Since the first event. */
uint64_t elapsed_ns(const struct thread_trace *trace, int64_t cycle);

typedef void listener(void *data, const char *text);

/* These say, a sentence at a time, what is missing, and how far to trust the rest. */
void tell_losses(const struct thread_trace *trace, listener *listen, void *data);
void tell_remarks(const struct thread_trace *trace, listener *listen, void *data);
void tell_cache_remarks(const struct thread_trace *trace, listener *listen, void *data);

struct cache_tracks {
   struct output_timeline *timeline;
   uint64_t group;
   int64_t shift; /* from the analysis's nanoseconds to the timeline's */
};

void write_cache_tracks(const struct thread_trace *trace, struct cache_tracks tracks);

/* Returns an exit status. */
int report_thread_trace(struct thread_trace *trace, struct document *document);
void export_thread_trace(struct thread_trace *trace, struct output_timeline *timeline);
