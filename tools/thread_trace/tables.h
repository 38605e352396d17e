/* SPDX-License-Identifier: MIT */

/* What the tables of a thread trace's report share. */
#pragma once

#include "output/document.h"
#include "thread_trace/thread_trace.h"

#define TEXT_IF_ANY(text) IF((text) && *(text), TEXT_VALUE(text))
#define FLAG_VALUE(x) NUMBER_VALUE(!!(x))

static inline struct value
ns_value(const struct thread_trace *trace, int64_t from, int64_t to)
{
   return IF(trace->analysis.timing != TT_TIMING_NONE,
             NUMBER_VALUE(elapsed_ns(trace, to) - elapsed_ns(trace, from)));
}

/* Of an engine's wave slots. */
static inline struct value
occupancy_value(const struct thread_trace *trace, uint32_t waves)
{
   const struct tt_device *device = &trace->analysis.capture.device;
   const double slots =
      (double)device->cus_per_engine * device->simds_per_cu * device->waves_per_simd;

   return IF(slots && waves, REAL_VALUE(waves / slots));
}

/* The tables that the filters apply to: events, labels, barriers, pipelines and instructions. */
void add_event_tables(struct thread_trace *trace, struct document *document);

/* For the capture, and for each event that the filters select. */
void add_cache_table(struct thread_trace *trace, struct document *document);
