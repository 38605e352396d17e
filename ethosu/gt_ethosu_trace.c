/* SPDX-License-Identifier: MIT */

/* Structures are filled member by member: an initialiser or a copy may become a call to libc. */
#include "gt_ethosu_trace.h"

#include <stddef.h>

#define ALL_COUNTERS UINT32_MAX
#define WRAP (UINT64_C(1) << 32)

/* Keeps the compiler from moving memory accesses across it, which is all that one core needs. */
#define BARRIER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

static const enum gt_ethosu_event axi_events[] = {
   GT_ETHOSU_NPU_ACTIVE,
   GT_ETHOSU_AXI0_RD_DATA_BEAT_RECEIVED,
   GT_ETHOSU_AXI0_WR_DATA_BEAT_WRITTEN,
   GT_ETHOSU_AXI1_RD_DATA_BEAT_RECEIVED,
};

static const enum gt_ethosu_event u85_events[] = {
   GT_ETHOSU_NPU_ACTIVE,
   GT_ETHOSU_SRAM_RD_DATA_BEAT_RECEIVED,
   GT_ETHOSU_SRAM_WR_DATA_BEAT_WRITTEN,
   GT_ETHOSU_EXT_RD_DATA_BEAT_RECEIVED,
   GT_ETHOSU_EXT_WR_DATA_BEAT_WRITTEN,
   GT_ETHOSU_MAC_ACTIVE,
   GT_ETHOSU_MAC_STALLED_BY_W,
   GT_ETHOSU_MAC_STALLED_BY_IB,
};

static const struct {
   const enum gt_ethosu_event *events; /* one for each counter */
   uint8_t most_per_cycle;             /* the U85 adds up as many as four ports in one event */
} products[GT_ETHOSU_PRODUCT_COUNT] = {
   [GT_ETHOSU_U55] = {.events = axi_events, .most_per_cycle = 1},
   [GT_ETHOSU_U65] = {.events = axi_events, .most_per_cycle = 1},
   [GT_ETHOSU_U85] = {.events = u85_events, .most_per_cycle = 4},
};

static void
enter_hook(struct gt_ethosu_trace *trace)
{
   trace->in_hook = true;
   BARRIER();
}

static void
leave_hook(struct gt_ethosu_trace *trace)
{
   BARRIER();
   trace->in_hook = false;
}

static bool
is_usable(const struct gt_ethosu_trace_config *config)
{
   return config && config->write && config->records && config->record_count >= 2 &&
          config->npu < GT_ETHOSU_MAX_NPUS && (!config->now || config->clock_hz) &&
          (config->clock_mask & (config->clock_mask + 1)) == 0;
}

enum gt_ethosu_result
gt_ethosu_trace_init(struct gt_ethosu_trace *trace, const struct gt_ethosu_trace_config *config)
{
   trace->config = NULL;
   BARRIER();
   if (!is_usable(config))
      return GT_ETHOSU_BAD_ARGUMENT;

   const enum gt_ethosu_result result =
      gt_ethosu_pmu_init(&trace->pmu, config->bus ? config->bus : &gt_ethosu_mmio, config->device);
   if (result != GT_ETHOSU_OK)
      return result;

   enter_hook(trace);
   trace->config = config;
   trace->time = 0;
   trace->measuring = false;
   trace->inference = 0;
   trace->write_index = 0;
   trace->written = 0;
   trace->dropped = 0;
   trace->read_index = 0;
   trace->printed = 0;
   trace->printed_drops = 0;
   gt_ethosu_trace_set_events(trace, products[trace->pmu.product].events, trace->pmu.counter_count);
   leave_hook(trace);
   return GT_ETHOSU_OK;
}

bool
gt_ethosu_trace_set_events(struct gt_ethosu_trace *trace, const enum gt_ethosu_event *events,
                           unsigned count)
{
   if (!trace->config || count == 0 || count > trace->pmu.counter_count)
      return false;

   for (unsigned i = 0; i < count; i++) {
      if (gt_ethosu_event_to_number(trace->pmu.product, events[i]) == GT_ETHOSU_ABSENT)
         return false;
   }
   for (unsigned i = 0; i < count; i++)
      trace->events[i] = events[i];
   trace->event_count = count;
   return true;
}

/* The total's low bits are the last reading of the counter that it widens. */
static uint64_t
widen(uint64_t total, uint64_t reading, uint64_t mask)
{
   return total + ((reading - total) & mask);
}

static void
read_clock(struct gt_ethosu_trace *trace)
{
   const struct gt_ethosu_trace_config *config = trace->config;

   if (config->now) {
      trace->time = widen(trace->time, config->now(config->user),
                          config->clock_mask ? config->clock_mask : UINT64_MAX);
   }
}

static void
read_counters(struct gt_ethosu_trace *trace)
{
   const struct gt_ethosu_pmu *pmu = &trace->pmu;
   const unsigned count = trace->count;
   uint32_t readings[GT_ETHOSU_MAX_COUNTERS], wrapped = 0;

   /* The flags come first, so that each stands for a wrap that its reading already shows. */
   const uint32_t flagged = gt_ethosu_pmu_get_overflows(pmu);
   for (unsigned i = 0; i < count; i++)
      readings[i] = gt_ethosu_pmu_get_count(pmu, i);
   const uint64_t cycles =
      widen(trace->cycles, gt_ethosu_pmu_get_cycles(pmu), GT_ETHOSU_MAX_CYCLES);

   /* After a reset the readings are zero, which would pass for a wrap. */
   if (!gt_ethosu_pmu_is_enabled(pmu))
      trace->flags |= GT_ETHOSU_COUNTS_LOST;
   if (trace->flags & GT_ETHOSU_COUNTS_LOST)
      return;

   const uint64_t most = (cycles - trace->cycles) * products[pmu->product].most_per_cycle;
   trace->cycles = cycles;

   for (unsigned i = 0; i < count; i++) {
      const uint32_t last = (uint32_t)trace->counts[i];
      uint64_t added = (uint32_t)(readings[i] - last);

      if (readings[i] < last || (flagged & GT_ETHOSU_COUNTER_BIT(i))) {
         wrapped |= GT_ETHOSU_COUNTER_BIT(i);
         added += readings[i] < last ? 0 : WRAP;
         if (added + WRAP <= most)
            trace->flags |= GT_ETHOSU_COUNTS_LOW;
      }
      trace->counts[i] += added;
   }
   if (wrapped)
      gt_ethosu_pmu_clear_overflows(pmu, wrapped);
}

/* Assumes nothing of the registers, and leaves all counters at zero and disabled. */
static void
program_counters(struct gt_ethosu_trace *trace)
{
   const struct gt_ethosu_pmu *pmu = &trace->pmu;

   gt_ethosu_pmu_disable_counters(pmu, ALL_COUNTERS);
   gt_ethosu_pmu_disable_interrupts(pmu, ALL_COUNTERS);
   gt_ethosu_pmu_set_stream_gating(pmu, false);
   gt_ethosu_pmu_enable(pmu);

   gt_ethosu_pmu_set_start_event(pmu, GT_ETHOSU_CYCLE);
   gt_ethosu_pmu_set_stop_event(pmu, GT_ETHOSU_NO_EVENT);
   for (unsigned i = 0; i < trace->event_count; i++)
      gt_ethosu_pmu_set_event(pmu, i, trace->events[i]);

   gt_ethosu_pmu_reset_counts(pmu);
   gt_ethosu_pmu_reset_cycles(pmu);
   gt_ethosu_pmu_clear_overflows(pmu, ALL_COUNTERS);
}

static bool
has_room(const struct gt_ethosu_trace *trace, uint32_t records)
{
   return trace->config->record_count - (trace->written - trace->printed) >= records;
}

static struct gt_ethosu_record *
open_record(struct gt_ethosu_trace *trace, char kind)
{
   struct gt_ethosu_record *record = &trace->config->records[trace->write_index];

   record->kind = kind;
   record->inference = trace->inference;
   record->count = trace->count;
   return record;
}

static void
publish_record(struct gt_ethosu_trace *trace)
{
   const uint32_t next = trace->write_index + 1;

   BARRIER();
   trace->write_index = next < trace->config->record_count ? next : 0;
   trace->written++;
}

static struct gt_ethosu_record *
open_reading(struct gt_ethosu_trace *trace, char kind)
{
   struct gt_ethosu_record *record = open_record(trace, kind);

   record->time = trace->time - trace->start_time;
   record->reading.position = gt_ethosu_pmu_get_stream_position(&trace->pmu);
   record->reading.cycles = trace->cycles;
   for (unsigned i = 0; i < trace->count; i++)
      record->reading.counts[i] = trace->counts[i];
   return record;
}

/* Keeps out what a console might change, and what starts or ends a line of ours. */
static void
copy_name(char *out, const char *name)
{
   for (unsigned i = 0; name && name[i] && i < GT_ETHOSU_MAX_NAME; i++) {
      const unsigned char c = (unsigned char)name[i];
      *out++ = (char)(c >= ' ' && c <= '~' && c != '*' && c != '@' ? c : '_');
   }
   *out = '\0';
}

static void
start_inference(struct gt_ethosu_trace *trace, const char *name)
{
   program_counters(trace);
   trace->measuring = true;
   trace->count = (uint8_t)trace->event_count;
   trace->flags = 0;
   trace->samples = 0;
   trace->dropped_samples = 0;
   trace->cycles = 0;

   struct gt_ethosu_record *record = open_record(trace, 'B');
   copy_name(record->begin.name, name);
   for (unsigned i = 0; i < trace->count; i++) {
      record->begin.numbers[i] =
         (uint16_t)gt_ethosu_event_to_number(trace->pmu.product, trace->events[i]);
      trace->counts[i] = 0;
   }

   /* Last, and all counters in one write, so that they cover the same cycles and few of ours. */
   read_clock(trace);
   gt_ethosu_pmu_enable_counters(&trace->pmu,
                                 (GT_ETHOSU_COUNTER_BIT(trace->count) - 1) | GT_ETHOSU_CYCLES_BIT);
   record->time = trace->start_time = trace->time;
   publish_record(trace);
}

static void
take_sample(struct gt_ethosu_trace *trace)
{
   /* Even a sample that finds no room keeps the counters wide. */
   read_counters(trace);
   read_clock(trace);

   if (has_room(trace, 2)) {
      open_reading(trace, 'S');
      publish_record(trace);
      trace->samples++;
   } else {
      trace->dropped_samples++;
   }
}

static void
finish_inference(struct gt_ethosu_trace *trace)
{
   gt_ethosu_pmu_disable_counters(&trace->pmu, ALL_COUNTERS);
   read_clock(trace);
   read_counters(trace);
   gt_ethosu_pmu_disable(&trace->pmu);

   struct gt_ethosu_record *record = open_reading(trace, 'E');
   record->flags = trace->flags;
   record->reading.status = gt_ethosu_pmu_get_status(&trace->pmu);
   record->reading.samples = trace->samples;
   record->reading.dropped = trace->dropped_samples;
   publish_record(trace);

   trace->measuring = false;
   trace->inference++;
}

void
gt_ethosu_trace_begin(struct gt_ethosu_trace *trace, const char *name)
{
   if (!trace->config)
      return;

   enter_hook(trace);
   if (trace->measuring) {
      trace->flags |= GT_ETHOSU_COUNTS_LOST; /* nobody knows when it ended */
      finish_inference(trace);
   }

   /* Here and for a sample, one more record is kept free for the end. */
   if (has_room(trace, 2)) {
      start_inference(trace, name);
   } else {
      read_clock(trace);
      trace->dropped++;
   }
   leave_hook(trace);
}

void
gt_ethosu_trace_sample(struct gt_ethosu_trace *trace)
{
   if (!trace->config || trace->in_hook)
      return;

   /* A timer may interrupt the samples of a polling loop, too. */
   enter_hook(trace);
   if (trace->measuring)
      take_sample(trace);
   else
      read_clock(trace);
   leave_hook(trace);
}

void
gt_ethosu_trace_end(struct gt_ethosu_trace *trace)
{
   if (!trace->config)
      return;

   enter_hook(trace);
   if (trace->measuring)
      finish_inference(trace);
   else
      read_clock(trace);
   leave_hook(trace);
}
