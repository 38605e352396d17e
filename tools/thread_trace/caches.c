/* SPDX-License-Identifier: MIT */

/* The cache counters as a table, as counter tracks, and what to know about them. */
#include <inttypes.h>
#include <math.h>

#include "output/timeline.h"
#include "thread_trace/tables.h"
#include "tool.h"

/* An event is approximate if more than this of its samples cover other work too. */
#define MAX_SHARED_PART 0.1

static const char *const cache_names[AMD_CACHE_COUNT] = {"instruction", "scalar", "L0", "L1", "L2"};

/* The table */

/* Scripts see one table. People see the capture's rows apart, with no start and no name. */
/* clang-format off */
#define CACHE_COLUMNS(start_title, name_title) {                                                   \
   {"scope", NULL, VALUE_TEXT},           {"start_ns", start_title, VALUE_NS},                     \
   {"start_cycle", NULL, VALUE_COUNT},    {"cache", "cache", VALUE_TEXT},                          \
   {"requests", "requests", VALUE_COUNT}, {"misses", "misses", VALUE_COUNT},                       \
   {"hit_rate", "hit rate", VALUE_SHARE}, {"samples", "samples", VALUE_COUNT},                     \
   {"name", name_title, VALUE_TEXT},      {"remark", "", VALUE_TEXT},                              \
}
/* clang-format on */

/* `event` is NULL for the whole capture. */
static void
add_rows(struct thread_trace *trace, struct table *table, const struct tt_event *event,
         struct tt_sample_range range, const char *remark)
{
   struct short_text storage;
   const char *name = event ? event_name(trace, event, &storage) : NULL;

   for (enum amd_cache cache = 0; cache < AMD_CACHE_COUNT; cache++) {
      if (!trace->counters.totals[cache])
         continue;

      const struct tt_cache_counts counts = tt_cache_counts(&trace->counters, cache, range);
      const bool is_possible = counts.misses <= counts.requests;

      table_add_row(table,
                    (struct value[]){
                       TEXT_VALUE(event ? kind_name(event->kind) : "capture"),
                       IF(event, ns_value(trace, trace->analysis.first, event->start)),
                       IF(event, NUMBER_VALUE(event->start - trace->analysis.first)),
                       TEXT_VALUE(cache_names[cache]),
                       NUMBER_VALUE(counts.requests),
                       NUMBER_VALUE(counts.misses),
                       IF(is_possible, share_of(counts.requests - counts.misses, counts.requests)),
                       NUMBER_VALUE(range.end - range.first),
                       TEXT_IF_ANY(name),
                       is_possible ? TEXT_IF_ANY(remark) : TEXT_VALUE("more misses than requests"),
                    });
   }
}

/* Empty unless it is work that ran. */
static struct tt_sample_range
samples_of(const struct thread_trace *trace, const struct tt_event *event)
{
   return tt_is_work(event) && event->waves
             ? tt_samples_during(&trace->counters, event->start, event->end)
             : (struct tt_sample_range){0};
}

/* Entry n is how many of the first n samples cover more than one event. */
static int64_t *
count_shared_samples(const struct thread_trace *trace)
{
   const uint32_t count = trace->counters.sample_count;
   int64_t *entries = allocate((count + 1) * sizeof(*entries));

   /* First they hold the change in the number of events. */
   gt_array_foreach(event, &trace->analysis.events) {
      const struct tt_sample_range range = samples_of(trace, event);
      entries[range.first]++;
      entries[range.end]--;
   }
   for (int64_t i = 0, events = 0, shared = 0; i <= count; i++) {
      events += entries[i];
      entries[i] = shared;
      shared += events > 1;
   }
   return entries;
}

static void
add_event_rows(struct thread_trace *trace, struct table *table)
{
   const struct tt_counters *counters = &trace->counters;
   int64_t *shared = count_shared_samples(trace);

   for (uint32_t i = 1; i < trace->analysis.events.count; i++) {
      const struct tt_event *event = &trace->analysis.events.items[i];
      const struct tt_sample_range range = samples_of(trace, event);
      if (!trace->is_selected[i] || range.first == range.end)
         continue;

      const bool is_shared = (double)(shared[range.end] - shared[range.first]) >
                             MAX_SHARED_PART * (range.end - range.first);
      const bool is_cut =
         event->is_unfinished || event->start < counters->bounds[0] - counters->interval ||
         event->end > counters->bounds[counters->sample_count] + counters->interval;
      add_rows(trace, table, event, range,
               is_cut                               ? "partial"
               : is_shared || event->is_approximate ? "approximate"
                                                    : NULL);
   }
   free(shared);
}

void
add_cache_table(struct thread_trace *trace, struct document *document)
{
   static const struct column whole[] = CACHE_COLUMNS(NULL, NULL);
   static const struct column each[] = CACHE_COLUMNS("start", "event");
   const struct tt_counters *counters = &trace->counters;

   add_rows(trace, ADD_TABLE(document, "caches", "Caches", whole), NULL,
            (struct tt_sample_range){0, counters->sample_count}, NULL);
   if (counters->bounds)
      add_event_rows(trace, ADD_TABLE(document, "caches", "Caches, for each event", each));
}

/* The tracks */

static uint64_t
requests_in(struct tt_cache_counts counts)
{
   return counts.requests;
}

/* A miss may be counted a sample after its request. */
static uint64_t
hit_percent_in(struct tt_cache_counts counts)
{
   return counts.misses < counts.requests
             ? llround(100 * (double)(counts.requests - counts.misses) / (double)counts.requests)
             : 0;
}

/* Each value stands from the start of its sample. */
static void
write_track(const struct thread_trace *trace, const struct cache_tracks *tracks,
            enum amd_cache cache, const char *title, uint64_t (*value_in)(struct tt_cache_counts))
{
   const struct tt_counters *counters = &trace->counters;
   char *name = format("%s cache %s", cache_names[cache], title);
   const uint64_t track = timeline_add_counter(tracks->timeline, tracks->group, name);
   uint64_t last = UINT64_MAX;

   for (uint32_t i = 0; i <= counters->sample_count; i++) {
      const struct tt_sample_range sample = {i, MIN2(i + 1, counters->sample_count)};
      const uint64_t value = value_in(tt_cache_counts(counters, cache, sample));
      const int64_t ns = tt_curve_round(&trace->analysis.to_ns, counters->bounds[i]);

      if (value != last)
         timeline_write_count(tracks->timeline, track, MAX2(ns + tracks->shift, 0), value);
      last = value;
   }
   free(name);
}

void
write_cache_tracks(const struct thread_trace *trace, struct cache_tracks tracks)
{
   if (!trace->counters.bounds)
      return;

   tracks.group = timeline_add_track(tracks.timeline, tracks.group, "caches");
   for (enum amd_cache cache = 0; cache < AMD_CACHE_COUNT; cache++) {
      if (!trace->counters.totals[cache])
         continue;

      write_track(trace, &tracks, cache, "requests", requests_in);
      write_track(trace, &tracks, cache, "hit %", hit_percent_in);
   }
}

/* The caveats */

/* Damage has been told already. */
static const char *
why_no_caches(const struct thread_trace *trace)
{
   const struct tt_capture *capture = &trace->analysis.capture;

   gt_array_foreach(finding, &capture->findings) {
      if (finding->site.chunk == trace->counters.site.chunk)
         return NULL;
   }
   return !trace->counters.sample_count ? "note: the cache counters have no sample"
          : capture->device.major < 10
             ? "skipped: the counters, since the file names no GPU whose events are known"
             : "skipped: the counters, since they are not those of the caches";
}

static void
tell_and_free(listener *listen, void *data, char *text)
{
   listen(data, text);
   free(text);
}

void
tell_cache_remarks(const struct thread_trace *trace, listener *listen, void *data)
{
   const struct tt_counters *counters = &trace->counters;

   for (enum amd_cache cache = 0; cache < AMD_CACHE_COUNT; cache++) {
      if (counters->is_partial[cache])
         tell_and_free(listen, data,
                       format("skipped: the %s cache, since the file has only some of its counters",
                              cache_names[cache]));
   }
   if (!tt_has_caches(counters)) {
      if (counters->site.chunk && why_no_caches(trace))
         listen(data, why_no_caches(trace));
      return;
   }

   listen(data, "note: cache counters cover the whole GPU, other processes too; no hardware's "
                "samples have checked these figures");
   if (counters->is_of_first_instances)
      listen(data, "note: the file has the counters of one instance of each cache only");
   if (counters->clamped_values)
      tell_and_free(listen, data,
                    format("approximate: %" PRIu64 " x a cache counter that stopped at its limit",
                           counters->clamped_values));
   if (!counters->bounds)
      listen(data, "skipped: the cache counters of each event, and their tracks, since their "
                   "timestamps cannot be placed in the trace");
}
