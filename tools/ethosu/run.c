/* SPDX-License-Identifier: MIT */
#include "ethosu/run.h"

#include <inttypes.h>

#include "analysis/tally.h"
#include "ethosu/flags.h"
#include "tool.h"
#include "trace/filter.h"

#define NS_PER_SECOND UINT64_C(1000000000)
#define MAX_NETWORKS 10000

struct ethosu_run_reader {
   struct ethosu_run *run;
   const struct input *input;
   const struct source_options *options;
   struct ethosu_flags flags;
   struct tally networks;

   /* Where the last inference of each NPU ended: on the firmware's clock, and end to end. */
   uint64_t timed_end[GT_ETHOSU_MAX_NPUS], untimed_end[GT_ETHOSU_MAX_NPUS];
   uint64_t latest_end, boot_time, first_start;

   uint64_t seen, restarts, failed, counts_lost, counts_low, summed, without_traffic;
   bool lacks_events, lacks_product, lacks_clock_rate;
};

/* `hz` is at most 10 GHz. */
static uint64_t
to_ns(uint64_t ticks, uint64_t hz)
{
   if (ticks / hz >= ETHOSU_MAX_NS / NS_PER_SECOND)
      return ETHOSU_MAX_NS;
   return ticks / hz * NS_PER_SECOND + ticks % hz * NS_PER_SECOND / hz;
}

uint64_t
ethosu_span_time(const struct ethosu_span *span, const struct ethosu_reading *reading)
{
   const struct ethosu_inference *inference = &span->inference;
   const uint64_t elapsed = inference->clock_hz
                               ? to_ns(reading->ticks, inference->clock_hz)
                               : to_ns(reading->cycles, inference->npu_hz ?: NS_PER_SECOND);

   return MIN2(span->start + elapsed, ETHOSU_MAX_NS);
}

static void
place(struct ethosu_run_reader *reader, struct ethosu_span *span)
{
   const struct ethosu_inference *inference = &span->inference;
   uint64_t *last_end =
      &(inference->clock_hz ? reader->timed_end : reader->untimed_end)[inference->npu];

   span->start = *last_end;
   if (inference->clock_hz) {
      const uint64_t since_boot = to_ns(inference->start_ticks, inference->clock_hz);

      if (reader->boot_time + since_boot < *last_end) {
         reader->boot_time = reader->latest_end;
         reader->restarts++;
      }
      span->start = MIN2(reader->boot_time + since_boot, ETHOSU_MAX_NS);
   }

   span->end = *last_end = ethosu_span_time(span, &inference->total);
   span->has_duration = inference->clock_hz || inference->npu_hz;
   if (inference->clock_hz)
      reader->latest_end = MAX2(reader->latest_end, span->end);
   if (!reader->seen++)
      reader->first_start = span->start;
}

static bool
is_wanted(const struct ethosu_run_reader *reader, const struct ethosu_span *span)
{
   const struct source_options *options = reader->options;
   const uint64_t time = span->start - MIN2(span->start, reader->first_start);

   return time >= options->from_ns && time < options->to_ns &&
          filter_takes_name(&(struct filter){options}, span->inference.name);
}

static void
take_notes(struct ethosu_run_reader *reader, const struct ethosu_span *span)
{
   const struct ethosu_inference *inference = &span->inference;
   struct ethosu_run *run = reader->run;

   *(span->is_sound ? &run->sound : &run->unsound) += inference->runs;
   run->is_end_to_end |= !inference->clock_hz;
   reader->lacks_clock_rate |= !span->has_duration;

   reader->counts_lost += inference->counts_lost;
   reader->failed += inference->failed && !inference->counts_lost;
   reader->counts_low += inference->counts_low;
   reader->summed += inference->runs > 1;
   reader->without_traffic += span->is_sound && ethosu_lacks_traffic(inference);

   for (unsigned i = 0; i < ETHOSU_MAX_COUNTS; i++) {
      struct ethosu_traffic traffic;

      reader->lacks_events |= inference->events[i] == GT_ETHOSU_UNKNOWN_EVENT;
      reader->lacks_product |= inference->product == ETHOSU_UNKNOWN_PRODUCT &&
                               ethosu_is_traffic(inference->events[i], &traffic);
   }
}

static bool
on_inference(void *data, const struct ethosu_inference *inference)
{
   struct ethosu_run_reader *reader = data;
   struct ethosu_span span = {
      .inference = *inference,
      .is_sound = !inference->failed && !inference->counts_lost,
   };
   enum gt_ethosu_event *events = span.inference.events;

   ethosu_flags_apply(&reader->flags, &span.inference);

   /* Two counters of one event say the same. */
   for (unsigned i = 0; i < ETHOSU_MAX_COUNTS; i++) {
      for (unsigned j = 0; j < i && events[i] != GT_ETHOSU_UNKNOWN_EVENT; j++)
         events[i] = events[i] == events[j] ? GT_ETHOSU_NO_EVENT : events[i];
   }

   place(reader, &span);
   if (!is_wanted(reader, &span))
      return true;

   const uint64_t kind = inference->format | inference->npu << 8 | span.inference.product << 16;
   const struct row_key *row = tally_get(&reader->networks, kind, inference->name, sizeof(*row));

   span.network = row->index;
   if (span.network >= MAX_NETWORKS) {
      gt_message("%s has inferences of more than %d names; choose some with --name",
                 reader->input->path, MAX_NETWORKS);
      return false;
   }

   take_notes(reader, &span);
   return reader->run->visit(reader->run->data, &span);
}

static void
add_caveat(struct ethosu_run *run, char *text)
{
   need_memory(gt_array_push(&run->caveats, text));
}

static void
write_caveats(const struct ethosu_run_reader *reader)
{
   struct ethosu_run *run = reader->run;
   const struct ethosu_losses *losses = &run->losses;
   const struct {
      uint64_t count;
      const char *kind, *text;
   } counted[] = {
      {losses->newer_lines, "left out", "line that needs a newer gputap"},
      {losses->lost_inferences, "left out", "inference with lines missing from the log"},
      {losses->lack_cycles, "left out",
       "\"PMUs\" line with no \"cycle counter\" line after it; enable the cycle counter"},
      {losses->dropped_inferences, "left out", "inference that found the firmware's buffer full"},
      {losses->lost_samples, "left out", "sample missing from the log; the totals are whole"},
      {losses->dropped_samples, "left out",
       "sample that found the firmware's buffer full; the totals are whole"},
      {reader->failed, "not in the figures", "inference that failed or timed out"},
      {reader->counts_lost, "not in the figures",
       "inference whose counters were reset or turned off"},
      {reader->counts_low, "approximate",
       "inference whose counts may be too low, because a 32-bit counter wrapped"},
      {reader->summed, "approximate", "read-out that is the sum of several inferences"},
      {reader->without_traffic, "note",
       "inference that was active with no beat on any port, which no NPU can be; its figures are "
       "probably meaningless, as they are with the --fast option of Arm's simulator"},
      {reader->restarts, "note", "restart of the firmware's clock, placed after all before it"},
   };

   if (losses->damaged_lines) {
      add_caveat(run, format("left out: %" PRIu64 " x damaged line, from line %" PRIu64 " on",
                             losses->damaged_lines, losses->first_damaged_line));
   }
   if (losses->ends_in_number) {
      add_caveat(run, format("left out: the log's last number, which may be cut; "
                             "if it is whole, add a line end"));
   }
   for (unsigned i = 0; i < ARRAY_SIZE(counted); i++) {
      if (counted[i].count) {
         add_caveat(run, format("%s: %" PRIu64 " x %s", counted[i].kind, counted[i].count,
                                counted[i].text));
      }
   }
   run->loss_count = run->caveats.count;

   if (reader->flags.overruled)
      add_caveat(run, format("note: the log contradicts %s, and wins", reader->flags.overruled));
   if (reader->lacks_events)
      add_caveat(run, format("note: the log does not name all its events; give --npu-events"));
   if (reader->lacks_product)
      add_caveat(run, format("note: the size of a beat depends on the product; give --npu"));
   if (run->is_end_to_end) {
      add_caveat(run,
                 format("note: the log has no times, so its inferences lie end to end%s",
                        reader->lacks_clock_rate ? ", at 1 ns a cycle; give --npu-clock" : ""));
   }
   if (reader->seen && !run->sound && !run->unsound)
      add_caveat(run, format("note: no inference passes the filters"));
}

bool
ethosu_run_read(struct ethosu_run *run, const struct input *input,
                const struct source_options *options)
{
   struct ethosu_run_reader reader = {.run = run, .input = input, .options = options};
   const struct ethosu_visitor visitor = {on_inference, &reader};
   const bool is_read =
      ethosu_flags_init(&reader.flags, options) && ethosu_log_read(input, &visitor, &run->losses);

   tally_finish(&reader.networks, NULL);
   if (!is_read)
      return false;

   write_caveats(&reader);
   if (reader.seen)
      return true;

   gt_message("%s has lines of an Ethos-U read-out, but no whole one; expected at least the cycles "
              "of one inference",
              input->path);
   gt_array_foreach(caveat, &run->caveats)
      gt_message("%s", *caveat);
   ethosu_run_finish(run);
   return false;
}

void
ethosu_run_finish(struct ethosu_run *run)
{
   gt_array_foreach(caveat, &run->caveats)
      free(*caveat);
   gt_array_finish(&run->caveats);
}
