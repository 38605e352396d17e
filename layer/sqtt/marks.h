/* SPDX-License-Identifier: MIT */

/*
 * RGP's markers in the program's command buffers. They sit below the layer's
 * other hooks: on a device that can capture, each mark_Foo takes the place of
 * the next layer's function. On any other device none of this is reached.
 *
 * A marker is first held back, and placed later together with others. That
 * takes fewer placeholders. More to the point, it lets them wait while the
 * driver has a flush pending, so that barriers merge just as they do untraced.
 * Only work forces them out, and the driver would have flushed for that anyway.
 *
 * Synchronised with the command buffer, and immutable once that has ended.
 */
#pragma once

#include "amd/marker.h"
#include "recording/recording.h"
#include "sqtt/code.h"
#include "sqtt/injector.h"

struct marks {
   uint32_t id;

   /* Those of its secondaries too. The pipelines are references, and may repeat. */
   GT_ARRAY(struct pipeline_code *) pipelines;
   GT_ARRAY(uint8_t) label_steps;

   /* After the end: what must follow the driver's last flush, from a command buffer of ours. */
   struct pm4 held;

   uint32_t event_count;
   bool in_call, in_barrier, is_conditional;
   bool is_closed; /* in a subpass that takes only secondaries, and so no placeholder */
   bool has_failed;
   struct pipeline_code *newly_bound[BIND_NONE + 1];
   struct amd_cursor before_work;
};

#define NO_MARKER UINT32_MAX

enum call_kind {
   CALL_STATE, /* emits nothing by itself */
   CALL_ACTION,
   CALL_PASS_END,
   CALL_BARRIER,
   CALL_WORK,
};

struct marked_call {
   enum call_kind kind;
   uint32_t call;   /* RGP's number for it, or NO_MARKER */
   uint32_t detail; /* work: RGP's event; a barrier: its reason */
   enum bind_point bind_point;
};

/* Accepts NULL. NULL if it has none. */
static inline struct marks *
marks_in(const struct recording *recording)
{
   return recording ? recording->state[INSTRUMENT_THREAD_TRACE] : NULL;
}

/* Replaces the functions that have a mark_Foo. generate/marks.py makes it. */
void marks_install(struct device_table *table);

/* Gives a new recording its marks, if its queues can be traced. */
void marks_begin(struct command_buffer *buffer, VkCommandBufferUsageFlags usage);

/* Thread safe. */
void marks_destroy(void *marks);

/* The generated mark_Foo are made of these. They accept a buffer that has no marks. */
void marks_before(struct command_buffer *buffer, const struct marked_call *call,
                  const uint32_t *grid);
void marks_after(struct command_buffer *buffer, const struct marked_call *call);
