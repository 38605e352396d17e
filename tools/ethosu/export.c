/* SPDX-License-Identifier: MIT */

/* Each NPU is a queue with a slice for each inference, and a group of counter tracks. */
#include <inttypes.h>
#include <string.h>

#include "analysis/tally.h"
#include "ethosu/run.h"
#include "formats/trace/reader.h"
#include "output/timeline.h"
#include "tool.h"

#define MAX_FIELDS (2 * ETHOSU_MAX_COUNTS + 8)

struct npu {
   struct row_key key;
   uint64_t queue, group;
};

struct ethosu_track {
   struct row_key key; /* the kind is its NPU's group */
   uint64_t id;

   /* It falls to zero here, unless another value starts at that very time. */
   uint64_t end;
   bool is_open;
};

struct ethosu_exporter {
   struct output_timeline *timeline;
   const char *path;
   struct tally npus, tracks;

   /* With a trace, the first inference is moved to where its first work starts. */
   bool has_anchor, has_origin;
   uint64_t anchor, origin;
};

static uint64_t
trace_time(const struct ethosu_exporter *exporter, uint64_t time)
{
   return time + exporter->anchor - MIN2(exporter->origin, time + exporter->anchor);
}

static const struct npu *
npu_of(struct ethosu_exporter *exporter, const struct ethosu_inference *inference)
{
   char *name =
      format("%s, NPU %u of %s%s", gt_ethosu_product_name(inference->product) ?: "Ethos-U",
             inference->npu, exporter->path, inference->clock_hz ? "" : ", end to end");
   struct npu *npu = tally_get(&exporter->npus, 0, name, sizeof(*npu));

   if (!npu->queue) {
      npu->queue = timeline_add_queue(exporter->timeline, name);
      npu->group = timeline_add_track(exporter->timeline, 0, name);
   }
   free(name);
   return npu;
}

/* Slices */

static void
write_slice(struct ethosu_exporter *exporter, const struct npu *npu, const struct ethosu_span *span)
{
   const struct ethosu_inference *inference = &span->inference;
   const struct ethosu_activity activity = ethosu_activity(inference, &inference->total);
   const unsigned beat = ethosu_beat_bytes(inference->product);
   struct timeline_field fields[MAX_FIELDS], *field = fields;
   struct ethosu_label names[ETHOSU_MAX_COUNTS], byte_names[ETHOSU_MAX_COUNTS], share, failure, sum;
   struct ethosu_traffic traffic;

   *field++ = (struct timeline_field){"cycles", .number = inference->total.cycles};
   if (activity.all > 0) {
      snprintf(share.text, sizeof(share.text), "%.2f%%", 100 * activity.active / activity.all);
      *field++ = (struct timeline_field){"active", share.text};
   }

   for (unsigned i = 0; i < ETHOSU_MAX_COUNTS; i++) {
      const uint64_t count = inference->total.counts[i];
      if (inference->events[i] == GT_ETHOSU_NO_EVENT)
         continue;

      names[i] = ethosu_counter_name(inference->events[i], i);
      *field++ = (struct timeline_field){names[i].text, .number = count};
      if (beat && ethosu_is_traffic(inference->events[i], &traffic)) {
         snprintf(byte_names[i].text, sizeof(byte_names[i].text), "%.8s bytes %s",
                  traffic.port.text, traffic.is_write ? "written" : "read");
         *field++ =
            (struct timeline_field){byte_names[i].text, .number = to_count((double)count * beat)};
      }
   }

   if (inference->runs > 1)
      *field++ = (struct timeline_field){"inferences", .number = inference->runs};
   if (!span->has_duration)
      *field++ = (struct timeline_field){"length", "1 ns a cycle"};
   if (!inference->clock_hz)
      *field++ = (struct timeline_field){"placed", "end to end"};
   if (inference->counts_lost || inference->counts_low)
      *field++ = (struct timeline_field){"counts", inference->counts_lost ? "lost" : "may be low"};
   if (inference->failed) {
      snprintf(failure.text, sizeof(failure.text), "STATUS 0x%x at offset 0x%x", inference->status,
               inference->total.position);
      *field++ = (struct timeline_field){
         "failed", inference->format == ETHOSU_OWN_LINES ? failure.text : "yes"};
   }

   /* Under the plain name, a sum would pass for one slow inference. */
   snprintf(sum.text, sizeof(sum.text), "%s (sum of %" PRIu64 ")", inference->name,
            inference->runs);

   const struct timeline_slice slice = {
      .track = npu->queue,
      .name = inference->runs > 1 ? sum.text : inference->name,
      .start = trace_time(exporter, span->start),
      .end = trace_time(exporter, span->end),
      .fields = fields,
      .field_count = field - fields,
   };
   timeline_write_gpu_slice(exporter->timeline, &slice, GT_STAGE_KERNEL, 0);
}

/* Counters. They are rates, so that stretches of different lengths compare. */

enum quantity {
   ACTIVE_PERCENT,
   POSITION,
   PER_1000_CYCLES,
   PER_SECOND,
};

struct curve {
   struct ethosu_label name;
   enum quantity quantity;
   unsigned counter;
   double factor;
};

static void
close_track(struct ethosu_exporter *exporter, struct ethosu_track *track)
{
   if (track->is_open)
      timeline_write_count(exporter->timeline, track->id, track->end, 0);
   track->is_open = false;
}

static double
value_between(const struct ethosu_span *span, const struct curve *curve,
              const struct ethosu_reading *from, const struct ethosu_reading *to)
{
   struct ethosu_reading change = {.cycles = to->cycles - from->cycles};

   for (unsigned i = 0; i < ETHOSU_MAX_COUNTS; i++)
      change.counts[i] = to->counts[i] - from->counts[i];

   const double amount = (double)change.counts[curve->counter] * curve->factor;
   const struct ethosu_activity activity = ethosu_activity(&span->inference, &change);

   switch (curve->quantity) {
   case ACTIVE_PERCENT:
      return activity.all > 0 ? 100 * activity.active / activity.all : 0;
   case POSITION:
      return from->position;
   case PER_1000_CYCLES:
      return change.cycles ? 1000 * amount / (double)change.cycles : 0;
   default:
      return 1e9 * amount / (double)(ethosu_span_time(span, to) - ethosu_span_time(span, from));
   }
}

static void
write_curve(struct ethosu_exporter *exporter, const struct npu *npu, const struct ethosu_span *span,
            const struct curve *curve)
{
   const struct ethosu_inference *inference = &span->inference;
   struct ethosu_track *track =
      tally_get(&exporter->tracks, npu->group, curve->name.text, sizeof(*track));
   const struct ethosu_reading *from = &(struct ethosu_reading){0};

   if (!track->id)
      track->id = timeline_add_counter(exporter->timeline, npu->group, curve->name.text);

   for (uint32_t i = 0; i <= inference->sample_count; i++) {
      const struct ethosu_reading *to =
         i < inference->sample_count ? &inference->samples[i] : &inference->total;
      const uint64_t start = trace_time(exporter, ethosu_span_time(span, from));
      const uint64_t end = trace_time(exporter, ethosu_span_time(span, to));

      /* Two readings in one tick of a slow clock: the later one covers both. */
      if (end == start)
         continue;

      if (track->end != start)
         close_track(exporter, track);
      timeline_write_count(exporter->timeline, track->id, start,
                           MIN2(to_count(value_between(span, curve, from, to)), INT64_MAX));
      track->end = end;
      track->is_open = true;
      from = to;
   }
}

static struct curve
curve_of(const struct ethosu_span *span, unsigned counter)
{
   const enum gt_ethosu_event event = span->inference.events[counter];
   const unsigned beat = ethosu_beat_bytes(span->inference.product);
   struct curve curve = {.quantity = PER_1000_CYCLES, .counter = counter, .factor = 1};
   struct ethosu_traffic traffic;

   if (beat && ethosu_is_traffic(event, &traffic)) {
      curve.factor = beat;
      curve.quantity = span->has_duration ? PER_SECOND : PER_1000_CYCLES;
      snprintf(curve.name.text, sizeof(curve.name.text), "%.8s %s (bytes %s)", traffic.port.text,
               traffic.is_write ? "write" : "read",
               span->has_duration ? "a second" : "in 1000 cycles");
   } else {
      snprintf(curve.name.text, sizeof(curve.name.text), "%.64s (in 1000 cycles)",
               ethosu_counter_name(event, counter).text);
   }
   return curve;
}

static bool
write_span(void *data, const struct ethosu_span *span)
{
   struct ethosu_exporter *exporter = data;
   const struct ethosu_inference *inference = &span->inference;
   const struct npu *npu = npu_of(exporter, inference);

   if (exporter->has_anchor && !exporter->has_origin) {
      exporter->origin = span->start;
      exporter->has_origin = true;
   }

   write_slice(exporter, npu, span);
   if (ethosu_activity(inference, &inference->total).all > 0)
      write_curve(exporter, npu, span, &(struct curve){{"active (%)"}, ACTIVE_PERCENT});
   if (inference->sample_count)
      write_curve(exporter, npu, span, &(struct curve){{"stream position (bytes)"}, POSITION});

   for (unsigned i = 0; i < ETHOSU_MAX_COUNTS; i++) {
      if (inference->events[i] != GT_ETHOSU_NO_EVENT &&
          inference->events[i] != GT_ETHOSU_NPU_ACTIVE) {
         const struct curve curve = curve_of(span, i);
         write_curve(exporter, npu, span, &curve);
      }
   }
   return true;
}

static void
note_start(void *data, const struct gt_read_slice *slice)
{
   struct ethosu_exporter *exporter = data;

   if (!exporter->has_anchor || slice->start < exporter->anchor)
      exporter->anchor = MIN2(slice->start, ETHOSU_MAX_NS);
   exporter->has_anchor = true;
}

static void
find_anchor(struct ethosu_exporter *exporter, const struct input *trace)
{
   input_expect_another_pass(trace);
   gt_trace_read_from(trace, &(struct gt_trace_visitor){.slice = note_start}, exporter,
                      &(struct gt_packets_result){0});
}

int
ethosu_export(const struct input *input, const struct source_options *options,
              struct output_timeline *timeline)
{
   struct ethosu_exporter exporter = {.timeline = timeline, .path = input->path};
   struct ethosu_run run = {.visit = write_span, .data = &exporter};

   if (options->trace)
      find_anchor(&exporter, options->trace);

   const bool is_read = ethosu_run_read(&run, input, options);
   if (is_read && options->trace) {
      need_memory(gt_array_push(
         &run.caveats,
         format("note: the NPU's clock is not the trace's; its first inference is put at %s",
                exporter.has_anchor ? "the start of the GPU's work" : "its own time")));
   }

   gt_array_foreach(caveat, &run.caveats) {
      /* `report` puts "note: " before each of a trace's notes. */
      const bool is_note = strncmp(*caveat, "note: ", strlen("note: ")) == 0;
      char *text = format("%s: %s", exporter.path, *caveat + (is_note ? strlen("note: ") : 0));

      gt_message("%s", text);
      timeline_write_note(timeline, text);
      free(text);
   }

   gt_array_foreach(track, &exporter.tracks.rows)
      close_track(&exporter, *track);
   tally_finish(&exporter.tracks, NULL);
   tally_finish(&exporter.npus, NULL);
   ethosu_run_finish(&run);
   return is_read ? EXIT_SUCCESS : EXIT_UNUSABLE;
}
