/* SPDX-License-Identifier: MIT */
#include <inttypes.h>

#include "output/document.h"
#include "thread_trace/thread_trace.h"
#include "tool.h"

#define IF(condition, value) ((condition) ? (value) : NO_VALUE)
#define TEXT_IF_ANY(text) IF((text) && *(text), TEXT_VALUE(text))
#define FLAG_VALUE(x) NUMBER_VALUE(!!(x))

#define ADD_TABLE(document, key, title, columns)                                                   \
   document_add_table(document, key, title, columns, ARRAY_SIZE(columns))

static void
add_fact(struct document *document, const char *key, const char *title, enum value_type type,
         struct value value)
{
   document_add_fact(document, (struct column){key, title, type}, value);
}

static struct value
ns_value(const struct thread_trace *trace, int64_t from, int64_t to)
{
   return IF(trace->analysis.timing != TT_TIMING_NONE,
             NUMBER_VALUE(elapsed_ns(trace, to) - elapsed_ns(trace, from)));
}

/* Of an engine's wave slots. */
static struct value
occupancy_value(const struct thread_trace *trace, uint32_t waves)
{
   const struct tt_device *device = &trace->analysis.capture.device;
   const double slots =
      (double)device->cus_per_engine * device->simds_per_cu * device->waves_per_simd;

   return IF(slots && waves, REAL_VALUE(waves / slots));
}

static void
add_facts(const struct thread_trace *trace, struct document *document)
{
   static const char *const containers[] = {"raw", "B00P", "RDF"};
   static const char *const timings[] = {NULL, "shader clock", "queue timings", "real-time tokens"};
   const struct tt_analysis *analysis = &trace->analysis;
   const struct tt_device *device = &analysis->capture.device;
   const char *generation = NULL;
   uint64_t losses = 0, decoded = 0;

   gt_array_foreach(engine, &analysis->engines) {
      generation = engine->stream.generation ? engine->stream.generation->name : generation;
      losses += engine->stream.losses;
      decoded += engine->stream.state == TT_STREAM_DECODED;
   }

   add_fact(document, "container", "container", VALUE_TEXT,
            TEXT_VALUE(containers[analysis->capture.container]));
   add_fact(document, "device", "device", VALUE_TEXT, IF(*device->name, TEXT_VALUE(device->name)));
   add_fact(document, "generation", "tokens", VALUE_TEXT, TEXT_IF_ANY(generation));
   add_fact(document, "api", "API", VALUE_TEXT, TEXT_IF_ANY(analysis->capture.api));
   add_fact(document, "shader_mhz", "shader MHz", VALUE_COUNT,
            IF(device->shader_hz, NUMBER_VALUE(device->shader_hz / 1000000)));
   add_fact(document, "timing", "timed by", VALUE_TEXT,
            IF(decoded, TEXT_IF_ANY(timings[analysis->timing])));
   add_fact(document, "duration_ns", "duration", VALUE_NS,
            IF(decoded, ns_value(trace, analysis->first, analysis->last)));
   add_fact(document, "cycles", "cycles", VALUE_COUNT,
            IF(decoded, NUMBER_VALUE(analysis->last - analysis->first)));
   add_fact(document, "waves", "waves", VALUE_COUNT, NUMBER_VALUE(analysis->waves));
   add_fact(document, "instructions", "instructions traced", VALUE_COUNT,
            NUMBER_VALUE(tt_instruction_total(analysis->instructions)));
   add_fact(document, "losses", NULL, VALUE_COUNT, NUMBER_VALUE(losses));
}

/* Events */

static const struct column event_columns[] = {
   {"start_ns", "start", VALUE_NS},      {"duration_ns", "duration", VALUE_NS},
   {"start_cycle", NULL, VALUE_COUNT},   {"cycles", "cycles", VALUE_COUNT},
   {"waves", "waves", VALUE_COUNT},      {"mean_waves", NULL, VALUE_REAL},
   {"peak_waves", "peak", VALUE_COUNT},  {"peak_occupancy", "occupancy", VALUE_SHARE},
   {"grid", "grid", VALUE_TEXT},         {"workgroup", NULL, VALUE_TEXT},
   {"kind", NULL, VALUE_TEXT},           {"call", "call", VALUE_TEXT},
   {"pipeline", "pipeline", VALUE_TEXT}, {"label", "label", VALUE_TEXT},
   {"pipeline_hash", NULL, VALUE_TEXT},  {"entry", NULL, VALUE_ADDRESS},
   {"queue", NULL, VALUE_TEXT},          {"command_buffer", NULL, VALUE_COUNT},
   {"command", NULL, VALUE_COUNT},       {"instructions", NULL, VALUE_COUNT},
   {"remark", "", VALUE_TEXT},
};

static const char *
remark_on(const struct tt_event *event)
{
   if (event->is_unfinished)
      return "unfinished";
   return event->is_approximate && event->waves ? "approximate" : NULL;
}

static void
add_event(struct thread_trace *trace, struct table *table, const struct tt_event *event)
{
   const struct tt_analysis *analysis = &trace->analysis;
   const int64_t cycles = event->end - event->start;
   const struct short_text grid = size_text(event->grid[0], event->grid[1], event->grid[2]);
   const struct short_text workgroup =
      size_text(event->workgroup[0], event->workgroup[1], event->workgroup[2]);
   const struct short_text hash = hash_text(event->api_hash), queue = queue_name(event->pipe);
   struct short_text storage;
   const char *pipeline = event_pipeline(trace, event, &storage);

   const struct value values[ARRAY_SIZE(event_columns)] = {
      ns_value(trace, analysis->first, event->start),
      IF(event->waves, ns_value(trace, event->start, event->end)),
      NUMBER_VALUE(event->start - analysis->first),
      IF(event->waves, NUMBER_VALUE(cycles)),
      NUMBER_VALUE(event->waves),
      IF(event->waves && cycles, REAL_VALUE((double)event->wave_cycles / (double)cycles)),
      NUMBER_VALUE(event->peak_waves),
      occupancy_value(trace, event->peak_waves),
      IF(event->has_grid, TEXT_VALUE(grid.chars)),
      IF(event->workgroup[0], TEXT_VALUE(workgroup.chars)),
      TEXT_VALUE(kind_name(event->kind)),
      TEXT_VALUE(event->call),
      TEXT_IF_ANY(pipeline),
      TEXT_IF_ANY(tt_event_label(analysis, event)),
      IF(event->api_hash, TEXT_VALUE(hash.chars)),
      IF(event->entry, NUMBER_VALUE(event->entry)),
      TEXT_VALUE(queue.chars),
      IF(event->is_marked, NUMBER_VALUE(event->buffer_id)),
      IF(event->is_marked, NUMBER_VALUE(event->command_id)),
      NUMBER_VALUE(tt_instruction_total(event->instructions)),
      TEXT_IF_ANY(remark_on(event)),
   };
   table_add_row(table, values);
}

static const struct column span_columns[] = {
   {"start_ns", "start", VALUE_NS},    {"duration_ns", "duration", VALUE_NS},
   {"start_cycle", NULL, VALUE_COUNT}, {"cycles", "cycles", VALUE_COUNT},
   {"waves", "waves", VALUE_COUNT},    {"name", "name", VALUE_TEXT},
   {"label", "inside", VALUE_TEXT},    {"queue", NULL, VALUE_TEXT},
   {"remark", "", VALUE_TEXT},
};

/* A label or a barrier. */
static void
add_span(const struct thread_trace *trace, struct table *table, const struct tt_event *event)
{
   const struct short_text queue = queue_name(event->pipe);
   const struct value values[ARRAY_SIZE(span_columns)] = {
      ns_value(trace, trace->analysis.first, event->start),
      ns_value(trace, event->start, event->end),
      NUMBER_VALUE(event->start - trace->analysis.first),
      NUMBER_VALUE(event->end - event->start),
      IF(event->text, NUMBER_VALUE(event->waves)),
      TEXT_VALUE(event->text ? event->text : event->call),
      TEXT_IF_ANY(tt_event_label(&trace->analysis, event)),
      TEXT_VALUE(queue.chars),
      TEXT_IF_ANY(remark_on(event)),
   };
   table_add_row(table, values);
}

static void
add_events(struct thread_trace *trace, struct document *document)
{
   struct table *work = ADD_TABLE(document, "events", "Events", event_columns);
   struct table *labels = ADD_TABLE(document, "labels", "Labels", span_columns);
   struct table *barriers = ADD_TABLE(document, "barriers", "Barriers", span_columns);

   for (uint32_t i = 1; i < trace->analysis.events.count; i++) {
      const struct tt_event *event = &trace->analysis.events.items[i];

      if (trace->is_selected[i] && tt_is_work(event))
         add_event(trace, work, event);
      else if (trace->is_selected[i] && event->kind != TT_EVENT_BUFFER)
         add_span(trace, event->kind == TT_EVENT_LABEL ? labels : barriers, event);
   }
}

static void
add_pipelines(struct thread_trace *trace, struct document *document)
{
   static const struct column columns[] = {
      {"events", "events", VALUE_COUNT},
      {"cycles", "cycles", VALUE_COUNT},
      {"waves", "waves", VALUE_COUNT},
      {"vgprs", "VGPRs", VALUE_COUNT},
      {"sgprs", "SGPRs", VALUE_COUNT},
      {"lds_bytes", "LDS", VALUE_BYTES},
      {"scratch_bytes", "scratch", VALUE_BYTES},
      {"code_bytes", "code", VALUE_BYTES},
      {"hash", "hash", VALUE_TEXT},
      {"name", "name", VALUE_TEXT},
   };
   struct table *table = ADD_TABLE(document, "pipelines", "Pipelines", columns);
   const struct tt_capture *capture = &trace->analysis.capture;
   struct sum {
      uint64_t events, cycles, waves;
   } *sums = allocate((capture->pipelines.count + 1) * sizeof(*sums));

   for (uint32_t i = 1; i < trace->analysis.events.count; i++) {
      const struct tt_event *event = &trace->analysis.events.items[i];
      const struct tt_pipeline *pipeline = tt_event_code(&trace->analysis, event).pipeline;

      if (trace->is_selected[i] && pipeline) {
         struct sum *sum = &sums[pipeline - capture->pipelines.items];
         *sum = (struct sum){sum->events + 1, sum->cycles + (event->end - event->start),
                             sum->waves + event->waves};
      }
   }

   for (uint32_t i = 0; i < capture->pipelines.count; i++) {
      const struct tt_pipeline *pipeline = &capture->pipelines.items[i];
      const struct tt_code_object *object = pipeline->object;
      const struct short_text hash = hash_text(pipeline->api_hash);
      const char *name = *pipeline->name ? pipeline->name : tt_only_function(pipeline);
      const bool described = object && object->has_metadata;
      const struct value values[ARRAY_SIZE(columns)] = {
         NUMBER_VALUE(sums[i].events),
         NUMBER_VALUE(sums[i].cycles),
         NUMBER_VALUE(sums[i].waves),
         IF(described, NUMBER_VALUE(object->vgprs)),
         IF(described, NUMBER_VALUE(object->sgprs)),
         IF(described, NUMBER_VALUE(object->lds_bytes)),
         IF(described, NUMBER_VALUE(object->scratch_bytes)),
         IF(object, NUMBER_VALUE(object->code_bytes)),
         TEXT_VALUE(hash.chars),
         TEXT_IF_ANY(name),
      };
      if (sums[i].events || !source_is_filtered(trace->options))
         table_add_row(table, values);
   }
   free(sums);
}

static void
add_instruction_mix(const struct thread_trace *trace, struct document *document)
{
   static const struct column columns[] = {
      {"count", "count", VALUE_COUNT},
      {"share", "share", VALUE_SHARE},
      {"class", "class", VALUE_TEXT},
      {"meaning", "meaning", VALUE_TEXT},
   };
   struct table *table =
      ADD_TABLE(document, "instruction_mix", "Instructions of the traced waves", columns);
   const uint64_t *counts = trace->analysis.instructions;
   uint64_t selected[TT_CLASS_COUNT] = {0};

   if (source_is_filtered(trace->options)) {
      for (uint32_t i = 1; i < trace->analysis.events.count; i++) {
         const uint64_t *own = trace->analysis.events.items[i].instructions;
         for (unsigned class = 0; own && trace->is_selected[i] && class < TT_CLASS_COUNT; class ++)
            selected[class] += own[class];
      }
      counts = selected;
   }

   for (unsigned i = TT_CLASS_NONE + 1; i < TT_CLASS_COUNT; i++) {
      if (counts[i])
         table_add_row(table,
                       (struct value[]){
                          NUMBER_VALUE(counts[i]),
                          REAL_VALUE((double)counts[i] / (double)tt_instruction_total(counts)),
                          TEXT_VALUE(tt_class_names[i].key),
                          TEXT_VALUE(tt_class_names[i].meaning),
                       });
   }
}

/* Streams and chunks */

static void
add_streams(const struct thread_trace *trace, struct document *document)
{
   static const struct column columns[] = {
      {"engine", "engine", VALUE_COUNT},
      {"bytes", "size", VALUE_BYTES},
      {"waves", "waves", VALUE_COUNT},
      {"first_wave_start", "first start", VALUE_COUNT},
      {"last_wave_end", "last end", VALUE_COUNT},
      {"peak_waves", "peak", VALUE_COUNT},
      {"peak_occupancy", "occupancy", VALUE_SHARE},
      {"instructions", "instructions", VALUE_COUNT},
      {"markers", "markers", VALUE_COUNT},
      {"launches", NULL, VALUE_COUNT},
      {"losses", "losses", VALUE_COUNT},
      {"unfinished_waves", NULL, VALUE_COUNT},
      {"decoded", NULL, VALUE_FLAG},
      {"remark", "", VALUE_TEXT},
   };
   struct table *table = ADD_TABLE(document, "streams", "Streams, in shader cycles", columns);

   gt_array_foreach(engine, &trace->analysis.engines) {
      const struct tt_stream *stream = &engine->stream;
      const struct value values[ARRAY_SIZE(columns)] = {
         IF(stream->payload->site.chunk, NUMBER_VALUE(stream->payload->engine)),
         NUMBER_VALUE(stream->bytes),
         NUMBER_VALUE(stream->waves),
         IF(stream->first_wave_start >= 0, NUMBER_VALUE(stream->first_wave_start)),
         IF(stream->last_wave_end >= 0, NUMBER_VALUE(stream->last_wave_end)),
         NUMBER_VALUE(stream->peak_waves),
         occupancy_value(trace, stream->peak_waves),
         NUMBER_VALUE(tt_instruction_total(stream->instructions)),
         NUMBER_VALUE(stream->markers),
         NUMBER_VALUE(stream->launches),
         NUMBER_VALUE(stream->losses),
         NUMBER_VALUE(stream->unfinished_waves),
         FLAG_VALUE(stream->state == TT_STREAM_DECODED),
         IF(stream->state != TT_STREAM_DECODED, TEXT_VALUE("undecodable")),
      };
      table_add_row(table, values);
   }
}

static void
add_occupancy_plot(const struct thread_trace *trace, struct document *document)
{
   const bool in_ns = trace->analysis.timing != TT_TIMING_NONE;
   const struct column time = in_ns ? (struct column){"time_ns", "time", VALUE_NS}
                                    : (struct column){"cycle", "cycle", VALUE_COUNT};
   struct plot *plot = NULL;

   gt_array_foreach(engine, &trace->analysis.engines) {
      const struct tt_stream *stream = &engine->stream;
      if (!stream->waves)
         continue;

      if (!plot)
         plot = document_add_plot(document, "Occupancy", time,
                                  (struct column){"waves", "waves", VALUE_REAL});
      char *name = format("engine %u", stream->payload->engine);
      plot_add_series(plot, name);
      free(name);

      for (unsigned i = 0; i < stream->step_count; i++) {
         const int64_t cycle =
            stream->first_wave_start + i * stream->step_cycles + stream->step_cycles / 2;
         const uint64_t at = elapsed_ns(trace, tt_curve_round(&engine->to_common, cycle));

         plot_add_point(plot, (double)at, stream->occupancy[i]);
      }
   }
}

static void
add_chunks(const struct thread_trace *trace, struct document *document)
{
   static const struct column columns[] = {
      {"offset", "offset", VALUE_COUNT},  {"bytes", "size", VALUE_BYTES},
      {"version", "version", VALUE_TEXT}, {"name", "name", VALUE_TEXT},
      {"remark", "", VALUE_TEXT},
   };
   const struct tt_capture *capture = &trace->analysis.capture;
   struct table *table =
      ADD_TABLE(document, "chunks", trace->options->check ? "Chunks" : NULL, columns);

   gt_array_foreach(chunk, &capture->chunks) {
      char *version = capture->container == TT_CONTAINER_RDF
                         ? format("%u", chunk->major)
                         : format("%u.%u", chunk->major, chunk->minor);
      const struct value values[ARRAY_SIZE(columns)] = {
         NUMBER_VALUE(chunk->offset),
         NUMBER_VALUE(chunk->size),
         TEXT_VALUE(version),
         TEXT_VALUE(chunk->name),
         IF(!chunk->is_read, TEXT_VALUE(chunk->is_known ? "skipped" : "unknown")),
      };
      table_add_row(table, values);
      free(version);
   }
}

/* Returns how many there are. */
static uint64_t
add_breaches(struct thread_trace *trace, struct document *document)
{
   static const struct column columns[] = {
      {"rule", "rule", VALUE_TEXT},
      {"chunk", "chunk", VALUE_TEXT},
      {"offset", "offset", VALUE_COUNT},
      {"text", "breach", VALUE_TEXT},
      {"consequence", "RGP then", VALUE_TEXT},
   };
   const struct tt_capture *capture = &trace->analysis.capture;
   uint64_t count = 0;

   tt_check(&trace->analysis);
   for (unsigned rule = 0; rule < TT_RULE_COUNT; rule++) {
      if (rule == TT_RULE_LIMIT)
         continue;
      count += capture->finding_counts[rule];
      if (capture->finding_counts[rule] > TT_MAX_FINDINGS)
         document_add_caveat(document, "note: only the first %u breaches of '%s' are listed",
                             TT_MAX_FINDINGS, tt_rule_names[rule].key);
   }
   add_fact(document, "breach_count", "breaches of RGP's rules", VALUE_COUNT, NUMBER_VALUE(count));

   struct table *table = ADD_TABLE(document, "breaches", "Breaches", columns);
   gt_array_foreach(finding, &capture->findings) {
      const struct value values[ARRAY_SIZE(columns)] = {
         TEXT_VALUE(tt_rule_names[finding->rule].key),
         TEXT_VALUE(tt_chunk_name(capture, finding->site)),
         NUMBER_VALUE(finding->site.offset),
         TEXT_VALUE(finding->text),
         TEXT_VALUE(tt_rule_names[finding->rule].consequence),
      };
      if (finding->rule != TT_RULE_LIMIT)
         table_add_row(table, values);
   }
   return count;
}

static void
add_caveat(void *document, const char *text)
{
   document_add_caveat(document, "%s", text);
}

int
report_thread_trace(struct thread_trace *trace, struct document *document)
{
   add_facts(trace, document);
   const uint64_t breaches = trace->options->check ? add_breaches(trace, document) : 0;

   add_events(trace, document);
   add_pipelines(trace, document);
   add_instruction_mix(trace, document);
   add_streams(trace, document);
   if (trace->options->plots)
      add_occupancy_plot(trace, document);
   add_chunks(trace, document);

   tell_losses(trace, add_caveat, document);
   tell_remarks(trace, add_caveat, document);
   if (source_is_filtered(trace->options))
      add_caveat(document, "note: the totals and the streams are those of the whole file");
   if (trace->analysis.timing == TT_TIMING_NONE &&
       (trace->options->from_ns || trace->options->to_ns != UINT64_MAX))
      add_caveat(document, "note: the file gives no clock rate, so --from and --to take a "
                           "nanosecond for a cycle");
   return breaches ? EXIT_FINDING : EXIT_SUCCESS;
}
