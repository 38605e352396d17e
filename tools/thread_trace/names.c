/* SPDX-License-Identifier: MIT */

/* What the events of a thread trace are called, and when they were. */
#include <inttypes.h>
#include <stdio.h>

#include "thread_trace/thread_trace.h"

struct short_text
hash_text(uint64_t hash)
{
   struct short_text text;
   snprintf(text.chars, sizeof(text.chars), "%016" PRIx64, hash);
   return text;
}

struct short_text
size_text(uint32_t x, uint32_t y, uint32_t z)
{
   struct short_text text;
   snprintf(text.chars, sizeof(text.chars), "%ux%ux%u", x, y, z);
   return text;
}

struct short_text
queue_name(unsigned pipe)
{
   struct short_text text = {"graphics"};

   if (pipe)
      snprintf(text.chars, sizeof(text.chars), "compute %u", pipe - 4);
   return text;
}

const char *
kind_name(enum tt_event_kind kind)
{
   static const char *const names[] = {
      "none", "draw", "dispatch", "transfer", "other", "barrier", "label", "command buffer",
   };
   return names[kind];
}

const char *
event_pipeline(struct thread_trace *trace, const struct tt_event *event, struct short_text *storage)
{
   const struct tt_code code = tt_event_code(&trace->analysis, event);
   const uint64_t hash = code.pipeline ? code.pipeline->api_hash : event->api_hash;

   if (code.pipeline && *code.pipeline->name)
      return code.pipeline->name;
   if (code.function)
      return code.function;

   if (hash)
      *storage = hash_text(hash);
   else if (event->entry && event->kind == TT_EVENT_DISPATCH)
      snprintf(storage->chars, sizeof(storage->chars), "shader at 0x%" PRIx64, event->entry);
   else
      return NULL;
   return storage->chars;
}

const char *
event_name(struct thread_trace *trace, const struct tt_event *event, struct short_text *storage)
{
   const char *name = event->text ? event->text : event_pipeline(trace, event, storage);
   return name ? name : event->call;
}

uint64_t
elapsed_ns(const struct thread_trace *trace, int64_t cycle)
{
   const struct tt_curve *to_ns = &trace->analysis.to_ns;
   return MAX2(tt_curve_round(to_ns, cycle) - tt_curve_round(to_ns, trace->analysis.first), 0);
}
