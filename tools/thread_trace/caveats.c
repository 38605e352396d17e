/* SPDX-License-Identifier: MIT */
#include <inttypes.h>
#include <stdarg.h>

#include "thread_trace/thread_trace.h"
#include "tool.h"

/* A damaged file can have hundreds of findings. --check lists them. */
#define MAX_TOLD_FINDINGS 10

struct teller {
   const struct tt_analysis *analysis;
   listener *listen;
   void *data;
};

GT_PRINTF(2, 3) static void tell(const struct teller *teller, const char *format, ...)
{
   va_list arguments;
   char *text;

   va_start(arguments, format);
   need_memory(vasprintf(&text, format, arguments) >= 0);
   va_end(arguments);
   teller->listen(teller->data, text);
   free(text);
}

/* Of a count that each stream has. */
static void
tell_sum(const struct teller *teller, const char *prefix, size_t member, const char *text)
{
   uint64_t sum = 0;

   gt_array_foreach(engine, &teller->analysis->engines)
      sum += *(const uint64_t *)((const char *)&engine->stream + member);
   if (sum)
      tell(teller, "%s: %" PRIu64 " x %s", prefix, sum, text);
}

#define TELL_SUM(teller, prefix, member, text)                                                     \
   tell_sum(teller, prefix, offsetof(struct tt_stream, member), text)

static void
tell_state(const struct teller *teller, enum tt_stream_state state, const char *text)
{
   unsigned count = 0;

   gt_array_foreach(engine, &teller->analysis->engines)
      count += engine->stream.state == state;
   if (count)
      tell(teller, "undecodable: %u of %u streams; %s", count, teller->analysis->engines.count,
           text);
}

void
tell_losses(const struct thread_trace *trace, listener *listen, void *data)
{
   const struct teller teller = {&trace->analysis, listen, data};
   const struct tt_capture *capture = &trace->analysis.capture;
   const uint64_t count =
      capture->finding_counts[TT_RULE_STRUCTURE] + capture->finding_counts[TT_RULE_LIMIT];
   uint64_t told = 0;

   gt_array_foreach(finding, &capture->findings) {
      const char *prefix = finding->rule == TT_RULE_LIMIT ? "left out" : "damaged";

      if (finding->rule > TT_RULE_LIMIT || told++ >= MAX_TOLD_FINDINGS)
         continue;
      if (!finding->site.chunk && !finding->site.offset)
         tell(&teller, "%s: %s", prefix, finding->text);
      else
         tell(&teller, "%s: %s at offset %" PRIu64 ": %s", prefix,
              tt_chunk_name(capture, finding->site), finding->site.offset, finding->text);
   }
   if (count > MAX_TOLD_FINDINGS)
      tell(&teller, "damaged: in %" PRIu64 " more places", count - MAX_TOLD_FINDINGS);

   if (!capture->payloads.count)
      tell(&teller, "undecodable: the file has no stream of tokens");
   tell_state(&teller, TT_STREAM_UNDECODABLE, "their bytes are not tokens");
   tell_state(&teller, TT_STREAM_UNKNOWN, "their generation is not known, and --gfx can give it");

   TELL_SUM(&teller, "lost", losses, "a run of tokens that the hardware dropped");
   TELL_SUM(&teller, "lost", lost_starts, "the start of a wave, which is not counted");
   TELL_SUM(&teller, "lost", lost_ends, "the end of a wave, which lasts until its slot is reused");
   TELL_SUM(&teller, "lost", broken_markers, "a dword that belongs to no marker");
   TELL_SUM(&teller, "lost", broken_tokens, "a token with an impossible value");
   TELL_SUM(&teller, "unfinished", unfinished_waves,
            "a wave that outlasts its stream, as when the buffer is full");
}

void
tell_remarks(const struct thread_trace *trace, listener *listen, void *data)
{
   const struct tt_analysis *analysis = &trace->analysis;
   const struct teller teller = {analysis, listen, data};
   const struct tt_stream *disputed = NULL;
   unsigned approximate = 0, unknown = 0;
   char *names = allocate(1);

   gt_array_foreach(event, &analysis->events)
      approximate += tt_is_work(event) && event->waves && event->is_approximate;
   if (approximate)
      tell(&teller,
           "approximate: %u x an event that may have waves of its neighbours, since a "
           "wave does not say what launched it",
           approximate);
   if (analysis->events.items[0].waves)
      tell(&teller, "note: %" PRIu64 " x a wave that no marker or launch accounts for",
           analysis->events.items[0].waves);
   if (analysis->capture.payloads.count && gt_array_last(&analysis->capture.payloads)->session)
      tell(&teller,
           "note: %u separate traces are laid end to end, so the time between them is not real",
           gt_array_last(&analysis->capture.payloads)->session + 1);
   TELL_SUM(&teller, "note", stalls, "the trace held up the shaders, which then ran slower");

   gt_array_foreach(engine, &analysis->engines) {
      const struct tt_stream *stream = &engine->stream;
      if (stream->generation && stream->payload->generation &&
          stream->generation != stream->payload->generation)
         disputed = stream;
   }
   if (disputed)
      tell(&teller, "note: read as %s, as the stream itself says, and not as %s",
           disputed->generation->name, disputed->payload->generation->name);

   tell_cache_remarks(trace, listen, data);

   gt_array_foreach(chunk, &analysis->capture.chunks) {
      if (!chunk->is_known && unknown++ < MAX_TOLD_FINDINGS)
         append(&names, ", ", "%s", chunk->name);
   }
   if (unknown)
      tell(&teller, "skipped: %u x a chunk of an unknown type or version: %s%s", unknown, names,
           unknown > MAX_TOLD_FINDINGS ? " and others" : "");
   free(names);
}
