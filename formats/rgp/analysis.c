/* SPDX-License-Identifier: MIT */
#include "formats/rgp/analysis.h"

#include <math.h>
#include <sched.h>

#include "util/hash.h"

/* Each thread holds one stream's events until they are merged. */
#define MAX_THREADS 8

/* Engines see a marker within some tens of cycles, and their clocks differ by parts in 1,000. */
#define ALIGNMENT_CYCLES (1 << 14)
#define MAX_CLOCK_DIFFERENCE 0.25

struct job {
   const struct input *input;
   struct tt_stream *stream;
   const struct tt_payload *payload;
   pthread_t thread;
   bool has_thread;
};

static void *
run_job(void *data)
{
   const struct job *job = data;

   tt_stream_init(job->stream, job->input, job->payload, NULL);
   return NULL;
}

static uint64_t
mix(uint64_t hash, uint64_t value)
{
   hash = (hash ^ value) * 0x9e3779b97f4a7c15ull;
   return hash ^ hash >> 32;
}

/* The same in every engine. A command buffer can run twice, so repeats are numbered. */
static uint64_t
identify(const struct tt_event *event, struct gt_map *repeats)
{
   uint64_t hash = gt_hash(GT_HASH_START, event->text, event->text ? strlen(event->text) : 0);

   hash = mix(hash, event->kind | event->pipe << 8 | event->is_marked << 16);
   hash = mix(hash, event->is_marked ? (uint64_t)event->buffer_id << 32 | event->command_id
                                     : event->entry);

   const uint32_t repeat = tt_map_get(repeats, hash) + 1;
   tt_map_put(repeats, hash, repeat);
   return mix(hash, repeat);
}

static void
align(struct tt_curve *curve, const struct tt_event *own, const struct tt_event *common)
{
   const struct tt_point point = {(double)own->issued, (double)common->issued};

   if (curve->points.count) {
      const struct tt_point *last = gt_array_last(&curve->points);
      const double step = point.x - last->x;

      /* After a loss, repeats can be numbered differently. */
      if (step < ALIGNMENT_CYCLES || fabs(point.y - last->y - step) > step * MAX_CLOCK_DIFFERENCE)
         return;
   }
   tt_curve_add(curve, point, ALIGNMENT_CYCLES);
}

/* Adds the waves of `part`, which is on the same clock. */
static void
add_waves(struct tt_event *whole, const struct tt_event *part)
{
   if (!part->waves)
      return;

   whole->is_approximate |= part->is_approximate;
   whole->is_unfinished |= part->is_unfinished;
   whole->start = whole->waves ? MIN2(whole->start, part->start) : part->start;
   whole->end = whole->waves ? MAX2(whole->end, part->end) : part->end;
   whole->waves += part->waves;
   whole->wave_cycles += part->wave_cycles;
}

static void
merge_event(struct tt_event *whole, struct tt_event *part)
{
   add_waves(whole, part);
   whole->peak_waves = MAX2(whole->peak_waves, part->peak_waves);
   whole->closed = MAX2(whole->closed, part->closed);

   if (!whole->is_launched && part->is_launched) {
      whole->is_launched = true;
      whole->entry = part->entry;
      whole->module_id = part->module_id;
      whole->module_base = part->module_base;
      memcpy(whole->workgroup, part->workgroup, sizeof(whole->workgroup));
   }
   if (!whole->instructions) {
      whole->instructions = part->instructions;
      part->instructions = NULL;
   }
   for (unsigned i = 0; part->instructions && i < TT_CLASS_COUNT; i++)
      whole->instructions[i] += part->instructions[i];
}

/* The engines that have been merged so far. */
struct merger {
   struct gt_map known; /* the events of this session, by identity */
   uint32_t session;
   int64_t session_start, end; /* on the common clock */
};

/* Each session's clock starts from nothing, so they are laid end to end. */
static void
enter_session(struct merger *merger, uint32_t session)
{
   if (session != merger->session) {
      gt_map_finish(&merger->known, NULL);
      *merger =
         (struct merger){.session = session, .session_start = merger->end, .end = merger->end};
   }
}

static void
merge_engine(struct tt_analysis *analysis, struct tt_engine *engine, struct merger *merger)
{
   struct tt_stream *stream = &engine->stream;
   uint32_t *numbers = engine->event_numbers = tt_allocate(stream->events.count, sizeof(uint32_t));
   uint32_t next = analysis->events.count;
   struct gt_map repeats = {0}, *known = &merger->known;

   enter_session(merger, stream->payload->session);
   engine->event_count = stream->events.count;
   engine->to_common.slope = 1;
   for (uint32_t i = 1; i < stream->events.count; i++) {
      const struct tt_event *event = &stream->events.items[i];
      const uint64_t identity = identify(event, &repeats);

      numbers[i] = tt_map_get(known, identity);
      if (!numbers[i] && next <= TT_MAX_RECORDS)
         tt_map_put(known, identity, numbers[i] = next++);
      else if (!numbers[i])
         stream->has_too_many_events = true;
      else if (numbers[i] < analysis->events.count)
         align(&engine->to_common, event, &analysis->events.items[numbers[i]]);
   }
   gt_map_finish(&repeats, NULL);

   if (merger->session_start && !engine->to_common.points.count)
      tt_curve_add(&engine->to_common, (struct tt_point){0, (double)merger->session_start}, 0);
   merger->end = MAX2(merger->end, tt_curve_round(&engine->to_common, stream->cycles));

   for (uint32_t i = 0; i < stream->events.count; i++) {
      struct tt_event *event = &stream->events.items[i];

      event->issued = tt_curve_round(&engine->to_common, event->issued);
      event->closed = tt_curve_round(&engine->to_common, event->closed);
      event->start = tt_curve_round(&engine->to_common, event->start);
      event->end = tt_curve_round(&engine->to_common, event->end);
      if (numbers[i] < analysis->events.count) {
         merge_event(&analysis->events.items[numbers[i]], event);
         continue;
      }

      event->label = numbers[event->label];
      event->buffer = numbers[event->buffer];
      tt_push(&analysis->events, *event);
      *event = (struct tt_event){0};
   }
   tt_events_finish(&stream->events);

   analysis->waves += stream->waves;
   for (unsigned i = 0; i < TT_CLASS_COUNT; i++)
      analysis->instructions[i] += stream->instructions[i];
}

static unsigned
thread_count(void)
{
   cpu_set_t cpus;

   return sched_getaffinity(0, sizeof(cpus), &cpus) ? 1 : CLAMP(CPU_COUNT(&cpus), 1, MAX_THREADS);
}

static void
decode_engines(struct tt_analysis *analysis)
{
   const struct tt_capture *capture = &analysis->capture;
   const unsigned threads = thread_count(), count = capture->payloads.count;
   struct merger merger = {0};

   analysis->engines.items = tt_allocate(count, sizeof(struct tt_engine));
   analysis->engines.count = analysis->engines.capacity = count;

   for (unsigned first = 0; first < count; first += threads) {
      const unsigned batch = MIN2(threads, count - first);
      struct job jobs[MAX_THREADS];

      for (unsigned i = 0; i < batch; i++) {
         jobs[i] = (struct job){
            .input = capture->input,
            .stream = &analysis->engines.items[first + i].stream,
            .payload = &capture->payloads.items[first + i],
         };
         jobs[i].has_thread = i && !pthread_create(&jobs[i].thread, NULL, run_job, &jobs[i]);
      }
      for (unsigned i = 0; i < batch; i++) {
         if (jobs[i].has_thread)
            pthread_join(jobs[i].thread, NULL);
         else
            run_job(&jobs[i]);
         merge_engine(analysis, &analysis->engines.items[first + i], &merger);
      }
   }
   gt_map_finish(&merger.known, NULL);
}

/* From the last event back, so that an event is complete before it is added to its holder. */
static void
sum_up_holders(struct tt_analysis *analysis)
{
   struct tt_event *events = analysis->events.items;

   analysis->first = events[0].waves ? events[0].start : INT64_MAX;
   analysis->last = events[0].waves ? events[0].end : INT64_MIN;

   for (struct tt_event *event = gt_array_last(&analysis->events); event > events; event--) {
      if (!event->waves) {
         event->start = event->issued;
         event->end = event->closed;
      }
      event->end = MAX2(event->start, event->end);
      analysis->first = MIN2(analysis->first, MIN2(event->issued, event->start));
      analysis->last = MAX2(analysis->last, event->end);

      if (event->label && event->kind != TT_EVENT_BUFFER)
         add_waves(&events[event->label], event);
      if (event->buffer && event->kind != TT_EVENT_LABEL)
         add_waves(&events[event->buffer], event);
   }

   if (analysis->first > analysis->last)
      analysis->first = analysis->last = 0;
}

static void
note_damage(struct tt_capture *capture, const struct tt_stream *stream)
{
   if (stream->unpack_error)
      tt_capture_note(capture, TT_RULE_STRUCTURE, stream->payload->site,
                      "cannot unpack all of the stream: %s", stream->unpack_error);
   if (stream->has_too_many_events)
      tt_capture_note(capture, TT_RULE_LIMIT, stream->payload->site,
                      "more than %u events; later waves are counted without one", TT_MAX_RECORDS);
}

void
tt_analysis_init(struct tt_analysis *analysis, const struct input *input,
                 const struct tt_generation *generation)
{
   *analysis = (struct tt_analysis){0};
   tt_capture_init(&analysis->capture, input, generation);
   tt_push(&analysis->events, (struct tt_event){.call = "no event"});

   decode_engines(analysis);
   gt_array_foreach(engine, &analysis->engines)
      note_damage(&analysis->capture, &engine->stream);
   tt_compare_with_grids(analysis);
   sum_up_holders(analysis);
   tt_find_timing(analysis);
}

void
tt_analysis_finish(struct tt_analysis *analysis)
{
   gt_array_foreach(engine, &analysis->engines) {
      tt_stream_finish(&engine->stream);
      gt_array_finish(&engine->to_common.points);
      free(engine->event_numbers);
   }
   gt_array_finish(&analysis->engines);
   tt_events_finish(&analysis->events);
   free(analysis->submits);
   gt_array_finish(&analysis->to_ns.points);
   gt_array_finish(&analysis->from_ticks.points);
   tt_capture_finish(&analysis->capture);
}

const struct tt_generation *
tt_analysis_generation(const struct tt_analysis *analysis)
{
   gt_array_foreach(engine, &analysis->engines) {
      if (engine->stream.state == TT_STREAM_DECODED)
         return engine->stream.generation;
   }
   return tt_generation_find(analysis->capture.device.major);
}

struct tt_code
tt_event_code(struct tt_analysis *analysis, const struct tt_event *event)
{
   struct tt_capture *capture = &analysis->capture;
   struct tt_code code = {0};

   /* A transfer launches the driver's own shaders. */
   if (event->entry && event->kind == TT_EVENT_DISPATCH) {
      struct tt_loaded loaded = tt_find_loaded(capture, event->entry);

      if (!loaded.object)
         loaded = (struct tt_loaded){tt_find_file(capture, event->module_id), event->module_base};
      code = tt_code_at(capture, loaded.object, event->entry - loaded.base);
   }
   if (event->api_hash)
      code.pipeline = tt_find_pipeline(capture, event->api_hash);
   if (code.pipeline && !code.function)
      code.function = tt_only_function(code.pipeline);
   return code;
}
