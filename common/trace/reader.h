/* SPDX-License-Identifier: MIT */

/* Reads a trace back as events, in file order, in memory that does not grow with its length. */
#pragma once

#include "trace/packets.h"

struct gt_read_slice {
   enum gt_stage stage;
   const char *name;
   const char *queue;
   uint64_t start, duration;
   uint64_t bytes;
   bool approximate, unfinished, untimed;
};

struct gt_read_clock {
   uint64_t gpu;
   const char *device, *api, *driver, *method;
   uint64_t error_ns;
};

/* Text lasts only for the call. */
struct gt_trace_visitor {
   void (*process)(void *data, const char *name);
   void (*slice)(void *data, const struct gt_read_slice *slice);
   void (*frame)(void *data, uint64_t duration);
   void (*clock)(void *data, const struct gt_read_clock *clock);
   void (*loss)(void *data, const char *text, uint64_t count);
   void (*note)(void *data, const char *text);
};

/* False, after a message, if the path cannot be read or is not a trace. */
bool gt_trace_read(const char *path, const struct gt_trace_visitor *visitor, void *data,
                   struct gt_packets_result *result);
