/* SPDX-License-Identifier: MIT */

/*
 * Events become slices of a GPU queue. Each engine gets a counter of its waves and,
 * on request, a track for each slot. Those come from a second pass over its stream.
 */
#include "formats/trace/reader.h"
#include "output/timeline.h"
#include "thread_trace/thread_trace.h"
#include "tool.h"

/* What `record` writes into the trace about a capture. */
#define CAPTURE_SLICE "thread trace"
#define CAPTURE_FILE_KEY "file"

/* Two calibrations of the same clocks agree to well within this. */
#define CLOCK_SLACK_NS 1000000

/* With more waves than this, an engine's counter has the peak and the end of as many intervals. */
#define MAX_COUNTED_WAVES 100000

#define MAX_SIMDS (2 * 16 * 4) /* arrays, units, SIMDs */
#define MAX_SLOTS 32

/* The capture's slice in the trace of the same run. */
struct anchor {
   char *queue; /* NULL: there is none */
   bool is_in_time;
   uint64_t start, end;
   uint32_t submission;
};

struct tt_exporter {
   struct thread_trace *trace;
   struct output_timeline *timeline;
   const char *name;
   struct anchor anchor;
   bool has_submissions;
   int64_t shift; /* from the analysis's nanoseconds to the timeline's */
};

static int64_t
own_ns(const struct tt_exporter *exporter, int64_t cycle)
{
   return tt_curve_round(&exporter->trace->analysis.to_ns, cycle);
}

static uint64_t
time_of(const struct tt_exporter *exporter, int64_t cycle)
{
   return MAX2(own_ns(exporter, cycle) + exporter->shift, 0);
}

/* The clock */

static bool
falls_inside(const struct tt_exporter *exporter, uint64_t start, uint64_t end, uint64_t slack)
{
   const struct tt_analysis *analysis = &exporter->trace->analysis;
   const int64_t first = own_ns(exporter, analysis->first);

   return analysis->is_on_cpu_clock && first >= 0 && (uint64_t)first + slack >= start &&
          (uint64_t)first <= end + slack;
}

/* A capture that was renamed is still known by its time. */
static void
consider_slice(void *data, const struct gt_read_slice *slice)
{
   struct tt_exporter *exporter = data;
   char file[GT_READ_MAX_TEXT];

   if (slice->stage != GT_STAGE_OTHER || strcmp(slice->name, CAPTURE_SLICE) != 0 ||
       !gt_read_extra(slice, CAPTURE_FILE_KEY, file) || exporter->anchor.is_in_time)
      return;

   const uint64_t end = slice->start + slice->duration;
   const bool is_in_time = falls_inside(exporter, slice->start, end, 0);
   if (is_in_time || !strcmp(file, exporter->name)) {
      free(exporter->anchor.queue);
      exporter->anchor = (struct anchor){
         format("%s", slice->queue), is_in_time, slice->start, end, slice->submission,
      };
   }
}

static void
write_note(void *data, const char *text)
{
   const struct tt_exporter *exporter = data;
   char *note = format("%s: %s", exporter->name, text);

   timeline_write_note(exporter->timeline, note);
   free(note);
}

static void
place_in_time(struct tt_exporter *exporter)
{
   static const char *const methods[] = {
      [TT_TIMING_NONE] = "a cycle is shown as a nanosecond, since the file gives no clock rate",
      [TT_TIMING_SHADER_CLOCK] = "timed by the stated shader clock",
      [TT_TIMING_QUEUE_TIMINGS] = "timed by the queue timings and the shader clock",
      [TT_TIMING_REAL_TIME] = "timed by real-time tokens",
   };
   const struct tt_analysis *analysis = &exporter->trace->analysis;
   const struct input *trace = exporter->trace->options->trace;
   const struct anchor *anchor = &exporter->anchor;
   const char *origin = "on the CPU's clock";

   if (trace) {
      input_expect_another_pass(trace);
      gt_trace_read_from(trace, &(struct gt_trace_visitor){.slice = consider_slice}, exporter,
                         &(struct gt_packets_result){0});
      if (!anchor->queue)
         gt_message("%s does not mention %s, which therefore keeps its own time and queues",
                    trace->path, exporter->name);
   }

   if (anchor->queue && !falls_inside(exporter, anchor->start, anchor->end, CLOCK_SLACK_NS)) {
      exporter->shift =
         (int64_t)MIN2(anchor->start, INT64_MAX / 4) - own_ns(exporter, analysis->first);
      origin = "from the start of the capture's slice, which is approximate";
   } else if (!analysis->is_on_cpu_clock) {
      exporter->shift = -own_ns(exporter, analysis->first);
      origin = "from 0";
   }

   char *note = format("%s, %s", methods[analysis->timing], origin);
   write_note(exporter, note);
   free(note);
}

/* Only in our own captures is a submit's API id a submission, and then the slice has one of them.
 */
static void
find_submissions(struct tt_exporter *exporter)
{
   if (!exporter->anchor.queue)
      return;

   gt_array_foreach(submit, &exporter->trace->analysis.capture.submits)
      exporter->has_submissions |= submit->api_id == exporter->anchor.submission;
   if (!exporter->has_submissions)
      write_note(exporter, "the file does not tell its submits apart, so all is under the first");
}

static uint32_t
submission_of(const struct tt_exporter *exporter, uint32_t event)
{
   const struct tt_analysis *analysis = &exporter->trace->analysis;
   const uint32_t submit = analysis->submits[event];

   if (!exporter->has_submissions)
      return exporter->anchor.submission;
   return submit ? analysis->capture.submits.items[submit - 1].api_id : 0;
}

/* Events */

struct slice_fields {
   struct timeline_field items[16 + TT_CLASS_COUNT];
   unsigned count;
};

static void
add_number(struct slice_fields *fields, const char *key, uint64_t number)
{
   if (number)
      fields->items[fields->count++] = (struct timeline_field){key, NULL, number};
}

static void
add_text(struct slice_fields *fields, const char *key, const char *text)
{
   if (text)
      fields->items[fields->count++] = (struct timeline_field){key, text};
}

static void
write_event(struct tt_exporter *exporter, uint64_t queue, uint32_t index)
{
   static const enum gt_stage stages[] = {
      [TT_EVENT_DRAW] = GT_STAGE_DRAW,
      [TT_EVENT_DISPATCH] = GT_STAGE_DISPATCH,
      [TT_EVENT_TRANSFER] = GT_STAGE_TRANSFER,
      [TT_EVENT_OTHER] = GT_STAGE_OTHER,
      [TT_EVENT_BARRIER] = GT_STAGE_OTHER,
      [TT_EVENT_LABEL] = GT_STAGE_LABEL,
      [TT_EVENT_BUFFER] = GT_STAGE_COMMAND_BUFFER,
   };
   const struct tt_event *event = &exporter->trace->analysis.events.items[index];
   const struct short_text grid = size_text(event->grid[0], event->grid[1], event->grid[2]);
   const struct short_text workgroup =
      size_text(event->workgroup[0], event->workgroup[1], event->workgroup[2]);
   const bool is_buffer = event->kind == TT_EVENT_BUFFER;
   struct short_text storage;
   struct slice_fields fields = {0};

   add_text(&fields, "call", tt_is_work(event) ? event->call : NULL);
   add_text(&fields, "grid", event->has_grid ? grid.chars : NULL);
   add_text(&fields, "workgroup", event->workgroup[0] ? workgroup.chars : NULL);
   add_number(&fields, "cycles", event->end - event->start);
   add_number(&fields, "waves", event->waves);
   add_number(&fields, "peak waves", event->peak_waves);
   add_number(&fields, GT_EXTRA_APPROXIMATE, event->is_approximate && event->waves);
   add_number(&fields, GT_EXTRA_UNFINISHED, event->is_unfinished);
   for (unsigned i = TT_CLASS_NONE + 1; event->instructions && i < TT_CLASS_COUNT; i++)
      add_number(&fields, tt_class_names[i].key, event->instructions[i]);

   const struct timeline_slice slice = {
      .track = queue,
      .name = event_name(exporter->trace, event, &storage),
      .start = time_of(exporter, is_buffer ? MIN2(event->issued, event->start) : event->start),
      .end = time_of(exporter, is_buffer ? MAX2(event->closed, event->end) : event->end),
      .fields = fields.items,
      .field_count = fields.count,
   };
   timeline_write_gpu_slice(exporter->timeline, &slice, stages[event->kind],
                            submission_of(exporter, index));
}

/* The pipe that ran the trace's queue: other processes' work can be in the capture too. */
static unsigned
captured_pipe(const struct tt_analysis *analysis)
{
   gt_array_foreach(event, &analysis->events) {
      if (event->is_marked)
         return event->pipe;
   }
   return gt_array_last(&analysis->events)->pipe;
}

static void
write_events(struct tt_exporter *exporter)
{
   const struct tt_analysis *analysis = &exporter->trace->analysis;
   const unsigned captured = captured_pipe(analysis);
   uint64_t queues[TT_PIPES] = {0};

   for (uint32_t i = 1; i < analysis->events.count; i++) {
      const struct tt_event *event = &analysis->events.items[i];
      const bool joins_trace = exporter->anchor.queue && event->pipe == captured;

      if (!queues[event->pipe]) {
         char *name = format("%s %s", exporter->name, queue_name(event->pipe).chars);
         queues[event->pipe] =
            timeline_add_queue(exporter->timeline, joins_trace ? exporter->anchor.queue : name);
         free(name);
      }

      /* The trace has the primary command buffers already. */
      if (!joins_trace || event->kind != TT_EVENT_BUFFER || event->buffer)
         write_event(exporter, queues[event->pipe], i);
   }
}

/* Waves */

struct engine_tracks {
   struct tt_exporter *exporter;
   const struct tt_engine *engine;
   uint64_t group, counter;
   uint64_t simds[MAX_SIMDS], slots[MAX_SIMDS][MAX_SLOTS];

   uint64_t interval_ns; /* 1 keeps every change that can be shown */
   bool is_pending;
   uint64_t since, last_time;
   uint32_t peak, last_waves;
};

static uint64_t
engine_time(const struct engine_tracks *tracks, int64_t cycle)
{
   return time_of(tracks->exporter, tt_curve_round(&tracks->engine->to_common, cycle));
}

/* `next` is the time of the first change after this interval. */
static void
write_interval(struct engine_tracks *tracks, uint64_t next)
{
   struct output_timeline *timeline = tracks->exporter->timeline;
   const uint32_t peak = MAX2(tracks->peak, tracks->last_waves);

   timeline_write_count(timeline, tracks->counter, tracks->since, peak);
   if (tracks->last_waves != peak && next > tracks->since + tracks->interval_ns)
      timeline_write_count(timeline, tracks->counter, MAX2(tracks->last_time, tracks->since + 1),
                           tracks->last_waves);
}

static void
write_occupancy(void *data, int64_t cycle, uint32_t waves)
{
   struct engine_tracks *tracks = data;
   const uint64_t time = engine_time(tracks, cycle);

   if (!tracks->is_pending || time >= tracks->since + tracks->interval_ns) {
      if (tracks->is_pending)
         write_interval(tracks, time);
      tracks->is_pending = true;
      tracks->since = time;
      tracks->peak = 0;
   }
   if (waves > tracks->last_waves)
      tracks->peak = MAX2(tracks->peak, waves);
   tracks->last_waves = waves;
   tracks->last_time = time;
}

static uint64_t
slot_track(struct engine_tracks *tracks, const struct tt_wave *wave)
{
   struct output_timeline *timeline = tracks->exporter->timeline;
   const unsigned simd = (wave->array * 16 + wave->unit) * 4 + wave->simd;
   char name[48];

   if (!tracks->simds[simd]) {
      snprintf(name, sizeof(name), "array %u %s %02u SIMD %u", wave->array,
               tracks->engine->stream.generation->is_rdna ? "WGP" : "CU", wave->unit, wave->simd);
      tracks->simds[simd] = timeline_add_track(timeline, tracks->group, name);
   }
   if (!tracks->slots[simd][wave->slot]) {
      snprintf(name, sizeof(name), "slot %02u", wave->slot);
      tracks->slots[simd][wave->slot] = timeline_add_track(timeline, tracks->simds[simd], name);
   }
   return tracks->slots[simd][wave->slot];
}

static void
write_wave(void *data, const struct tt_wave *wave)
{
   struct engine_tracks *tracks = data;
   struct tt_exporter *exporter = tracks->exporter;
   if (!exporter->trace->options->waves)
      return;

   /* The file could have changed since the first pass. */
   const uint32_t index =
      wave->event < tracks->engine->event_count ? tracks->engine->event_numbers[wave->event] : 0;
   const struct tt_event *event = &exporter->trace->analysis.events.items[index];
   struct short_text storage;
   struct slice_fields fields = {0};

   add_number(&fields, "cycles", wave->end - wave->start);
   add_number(&fields, "submission", submission_of(exporter, index));

   const struct timeline_slice slice = {
      .track = slot_track(tracks, wave),
      .name = index ? event_name(exporter->trace, event, &storage) : "wave",
      .start = engine_time(tracks, wave->start),
      .end = engine_time(tracks, wave->end),
      .fields = fields.items,
      .field_count = fields.count,
   };
   timeline_write_slice(exporter->timeline, &slice);
}

static void
write_engine(struct tt_exporter *exporter, uint64_t parent, const struct tt_engine *engine)
{
   const struct tt_analysis *analysis = &exporter->trace->analysis;
   struct engine_tracks *tracks = allocate(sizeof(*tracks));
   char *name = format("engine %u", engine->stream.payload->engine);

   tracks->exporter = exporter;
   tracks->engine = engine;
   tracks->group = timeline_add_track(exporter->timeline, parent, name);
   append(&name, " ", "waves");
   tracks->counter = timeline_add_counter(exporter->timeline, tracks->group, name);
   free(name);

   tracks->interval_ns = 1;
   if (engine->stream.waves > MAX_COUNTED_WAVES && !exporter->trace->options->waves)
      tracks->interval_ns += elapsed_ns(exporter->trace, analysis->last) / MAX_COUNTED_WAVES;

   struct tt_stream again;
   tt_stream_init(&again, analysis->capture.input, engine->stream.payload,
                  &(struct tt_observer){write_wave, write_occupancy, tracks});
   tt_stream_finish(&again);

   if (tracks->is_pending)
      write_interval(tracks, UINT64_MAX);
   else
      timeline_write_count(exporter->timeline, tracks->counter, time_of(exporter, analysis->first),
                           0);
   free(tracks);
}

void
export_thread_trace(struct thread_trace *trace, struct output_timeline *timeline)
{
   struct tt_exporter exporter = {trace, timeline, basename(trace->input->path)};

   place_in_time(&exporter);
   find_submissions(&exporter);
   write_events(&exporter);

   const uint64_t group = timeline_add_track(timeline, 0, exporter.name);
   gt_array_foreach(engine, &trace->analysis.engines) {
      if (engine->stream.state == TT_STREAM_DECODED)
         write_engine(&exporter, group, engine);
   }
   write_cache_tracks(trace, (struct cache_tracks){timeline, group, exporter.shift});

   tell_losses(trace, write_note, &exporter);
   tell_remarks(trace, write_note, &exporter);
   free(exporter.anchor.queue);
}
