/* SPDX-License-Identifier: MIT */
#include "thread_trace/lines.h"
#include "thread_trace/tables.h"
#include "tool.h"

static void
add_fact(struct document *document, const char *key, const char *title, enum value_type type,
         struct value value)
{
   document_add_fact(document, (struct column){key, title, type}, value);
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
         IF(stream->payload->site.chunk || stream->payload->file,
            NUMBER_VALUE(stream->payload->engine)),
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

   add_event_tables(trace, document);
   add_line_tables(trace, document);
   add_cache_table(trace, document);
   add_streams(trace, document);
   if (trace->options->plots)
      add_occupancy_plot(trace, document);
   add_chunks(trace, document);

   tell_losses(trace, add_caveat, document);
   tell_remarks(trace, add_caveat, document);
   if (source_is_filtered(trace->options))
      add_caveat(document, "note: the totals and the streams are those of the whole file");
   if (trace->analysis.timing == TT_TIMING_NONE && source_is_filtered_by_time(trace->options))
      add_caveat(document, "note: the file gives no clock rate, so --from and --to take a "
                           "nanosecond for a cycle");
   return breaches ? EXIT_FINDING : EXIT_SUCCESS;
}
