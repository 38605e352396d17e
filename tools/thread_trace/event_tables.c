/* SPDX-License-Identifier: MIT */
#include "thread_trace/tables.h"
#include "tool.h"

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
   struct event_sum {
      uint64_t events, cycles, waves;
   } *sums = allocate((capture->pipelines.count + 1) * sizeof(*sums));

   for (uint32_t i = 1; i < trace->analysis.events.count; i++) {
      const struct tt_event *event = &trace->analysis.events.items[i];
      const struct tt_pipeline *pipeline = tt_event_code(&trace->analysis, event).pipeline;

      if (trace->is_selected[i] && pipeline) {
         struct event_sum *sum = &sums[pipeline - capture->pipelines.items];
         *sum = (struct event_sum){sum->events + 1, sum->cycles + (event->end - event->start),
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

void
add_event_tables(struct thread_trace *trace, struct document *document)
{
   add_events(trace, document);
   add_pipelines(trace, document);
   add_instruction_mix(trace, document);
}
