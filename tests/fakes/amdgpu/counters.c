/* SPDX-License-Identifier: MIT */

/*
 * The sampler of performance counters: its registers, and the ring that it fills.
 *
 * A real one samples all the time. This one's clock is the host's, where any pause would fill the
 * ring. So it samples only where work starts, while that runs, and at the stop.
 *
 * In a sample of work, a counter holds its event's weight times the number of its instance. So each
 * value shows where it came from. Work with an odd number of workgroups misses L2 twice as often.
 */
#include <string.h>
#include <unistd.h>

#include "fake.h"

#define SELECT_INSTANCE 0x30800
#define CONTROL 0x36020
#define COMPUTE_ENABLE 0xb82c
#define STAGES 0x36780
#define FIRST_SAMPLER_REGISTER 0x37200
#define LAST_SAMPLER_REGISTER 0x37280
#define EVERY_ENGINE (1u << 31)

#define LINE 16 /* values */
#define MAX_LINES 32
#define MAX_SELECTS 8192
#define HEADER_BYTES 32
#define GLOBAL MAX_ENGINES /* as a segment */

enum {
   EVENT_START = 0x17,
   EVENT_STOP = 0x18
};

enum state {
   RESET,
   SAMPLING,
   STOPPED
};

/* What other processes see of it. */
struct sampler {
   enum state state;
   struct owner owner;
};

#define sampler ((struct sampler *)shared_state(2))
#define REGISTER(offset) registers[((offset)-FIRST_SAMPLER_REGISTER) / 4]

static uint32_t registers[(LAST_SAMPLER_REGISTER - FIRST_SAMPLER_REGISTER) / 4 + 1];
static uint32_t selected = 0xe0000000, stages;
static bool counts_graphics, counts_compute;

static struct segment {
   uint32_t entries[MAX_LINES * LINE / 2];
   unsigned next, loaded; /* dwords */
} segments[GLOBAL + 1];

static struct select {
   uint32_t instance, reg, value;
} selects[MAX_SELECTS];
static unsigned select_count;

static struct source {
   uint16_t value;
   bool is_l2_miss;
} sources[(GLOBAL + 1) * MAX_LINES * LINE];
static unsigned source_count;

static char *ring;
static uint32_t ring_used;
static uint64_t last_tick;

static bool
is_ours(void)
{
   return sampler->state != RESET && sampler->owner.pid == getpid();
}

static uint64_t
ring_address(void)
{
   return (uint64_t)REGISTER(0x37208) << 32 | REGISTER(0x37204);
}

static uint32_t
ring_size(void)
{
   return REGISTER(0x3720c);
}

static uint32_t
interval(void)
{
   return REGISTER(0x37200) >> 16;
}

/* Setting it up */

static void
check_setup(uint32_t reg)
{
   const unsigned engine = selected >> 16 & 0xff;

   if (chip->gfx < 100)
      fail("0x%x belongs to a sampler that this chip lacks", reg);
   if (sampler->state != RESET || trace_is_armed())
      fail("the sampler is set up while it runs, or after the trace is armed");
   if (!(selected & EVERY_ENGINE) && (engine >= chip->engines || chip->dead_engines >> engine & 1))
      fail("counters are set up in engine %u, which is fused off", engine);
}

static void
write_sampler(uint32_t reg, uint32_t value)
{
   const uint32_t global = chip->gfx >= 110 ? 0x37220 : 0x37224;
   const uint32_t engines = chip->gfx >= 110 ? 0x37228 : 0x3721c;
   const bool is_global = reg - global < 8;

   check_setup(reg);
   REGISTER(reg) = value;
   if (!is_global && reg - engines >= 8)
      return;
   if (is_global != !!(selected & EVERY_ENGINE))
      fail("lines are loaded with the wrong engines selected");

   struct segment *segment = &segments[is_global ? GLOBAL : selected >> 16 & 0xff];
   if (reg == global || reg == engines) {
      segment->next = value;
   } else if (segment->next != segment->loaded || segment->loaded == MAX_LINES * LINE / 2) {
      fail("lines are loaded out of order, or too many");
   } else {
      segment->entries[segment->loaded++] = value;
      segment->next++;
   }
}

static bool
is_select(uint32_t reg)
{
   return reg - 0x36700 < 0x40 || reg - 0x36d00 < 8 || reg - 0x36e00 < 8 || reg - 0x36e80 < 8;
}

static void
write_select(uint32_t reg, uint32_t value, bool is_filtered)
{
   check_setup(reg);

   const struct select *last = selects + select_count;
   while (last > selects && last[-1].reg != reg)
      last--;
   if (is_filtered && last > selects && last[-1].value == value)
      fail("the select at 0x%x repeats, and is filtered out", reg);
   if (select_count == MAX_SELECTS)
      fail("too many selects");
   selects[select_count++] = (struct select){selected, reg, value};
}

/* What feeds each value of a sample */

struct instance {
   unsigned engine, array, number;
};

/* Bits 29 to 31 of the index send a write to every array, instance and engine. */
static bool
reaches(uint32_t index, struct instance at)
{
   return (index >> 30 & 1 || (index & 0xff) == at.number) &&
          (index >> 29 & 1 || (index >> 8 & 0xff) == at.array) &&
          (index & EVERY_ENGINE || (index >> 16 & 0xff) == at.engine);
}

static uint32_t
find_select(struct instance at, uint32_t reg)
{
   for (unsigned i = select_count; i--;) {
      if (selects[i].reg == reg && reaches(selects[i].instance, at))
         return selects[i].value;
   }
   fail("a line names a counter at 0x%x that has no event", reg);
}

static unsigned
weight_in_sq(unsigned event)
{
   const unsigned scalar = chip->gfx >= 120 ? 0x146 : chip->gfx >= 110 ? 0x126 : 0x14f;
   const unsigned instruction = chip->gfx >= 120 ? 0x12e : chip->gfx >= 110 ? 0x10e : 0x12c;

   /* Hits, misses, and misses of what is on its way already. */
   return event - scalar < 3        ? (unsigned[]){10, 7, 3}[event - scalar]
          : event - instruction < 3 ? (unsigned[]){37, 2, 1}[event - instruction]
                                    : 0;
}

static unsigned
weight_in_pair(uint32_t select, unsigned counter, unsigned request, unsigned miss,
               unsigned miss_weight)
{
   const unsigned event = counter < 2 ? select >> 10 * counter & 0x3ff : 0;

   return event == request ? 20 : event == miss ? miss_weight : 0;
}

static struct source
find_source(unsigned engine, uint16_t entry)
{
   const bool is_new = chip->gfx >= 110;
   const unsigned block = is_new ? entry >> 11 : entry >> 6 & 15, array = entry >> 10 & 1;
   const unsigned instance = is_new ? entry >> 5 & 31 : entry >> 11;
   const unsigned counter = entry & (is_new ? 31 : 63);
   const struct instance at = {engine, array, is_new && block == 17 ? instance << 2 : instance};
   unsigned weight = 0;

   if (engine == GLOBAL && block == 8) {
      const uint32_t select = find_select(at, 0x36e00);
      const unsigned miss = chip->gfx >= 120 ? 0x2a : chip->gfx >= 103 ? 0x2b : 0x23;

      weight = weight_in_pair(select, counter, 3, miss, 2);
      return (struct source){weight * (1 + instance), weight == 2};
   }

   if (engine == GLOBAL)
      weight = 0;
   else if (block == 7)
      weight = weight_in_pair(find_select(at, 0x36d00), counter, 9, is_new ? 0x11 : 0x12, 5);
   else if (block == 12 && chip->gfx < 120)
      weight = weight_in_pair(find_select(at, 0x36e80), counter, 14, 18, 8);
   else if (block == 9 && !is_new)
      weight = weight_in_sq(find_select(at, 0x36700 + 2 * counter) & 0x1ff);
   else if (block == 17)
      weight = weight_in_sq(find_select(at, 0x36700 + 4 * counter) & 0x1ff);
   return (struct source){weight * (1 + instance + 16 * (array + 2 * engine))};
}

static void
add_segment(unsigned engine, unsigned lines)
{
   const struct segment *segment = &segments[engine];

   if (segment->loaded != lines * LINE / 2)
      fail("a segment of %u lines has %u dwords loaded", lines, segment->loaded);
   for (unsigned i = 0; i < lines * LINE; i++)
      sources[source_count++] = find_source(engine, segment->entries[i / 2] >> i % 2 * 16);
}

static void
find_sources(void)
{
   const bool is_new = chip->gfx >= 110;
   const uint32_t sizes = REGISTER(is_new ? 0x3721c : 0x37280);
   const uint32_t *timestamp = segments[GLOBAL].entries;

   source_count = 0;
   add_segment(GLOBAL, sizes >> (is_new ? 16 : 8) & 0xff);
   for (unsigned engine = 0; engine < chip->engines; engine++) {
      if (!(chip->dead_engines >> engine & 1))
         add_segment(engine, is_new ? sizes >> 24 : REGISTER(0x3727c) >> 8 * engine & 0xff);
   }

   if (!source_count || source_count != (sizes & 0xff) * LINE)
      fail("the segments do not add up to the size of a sample");
   if (timestamp[0] != (is_new ? 0xf841f840 : 0xf0f0f0f0) ||
       timestamp[1] != (is_new ? 0xf843f842 : 0xf0f0f0f0))
      fail("a sample does not open with its timestamp");
}

/* Sampling */

/* A full ring wraps between two samples, which is the hardest way to notice. */
static void
take_sample(uint64_t tick, uint64_t groups)
{
   const uint32_t size = source_count * sizeof(uint16_t);

   if (has_quirk("no-samples"))
      return;
   if (HEADER_BYTES + ring_used + size > ring_size())
      ring_used = 0;

   uint16_t *values = (uint16_t *)(ring + HEADER_BYTES + ring_used);
   for (unsigned i = 0; i < source_count; i++)
      values[i] = groups ? sources[i].value << (sources[i].is_l2_miss && groups % 2) : 0;

   if (!last_tick || !has_quirk("stuck-samples"))
      last_tick = tick > last_tick ? tick : last_tick + 1;
   memcpy(values, &last_tick, sizeof(last_tick));

   ring_used += size;
   *(uint32_t *)ring = (ring_used - (has_quirk("torn-sample") ? 32 : 0)) /
                       (chip->gfx == 110 || chip->gfx == 115 ? 32 : 1);
}

void
counters_work(struct pipe from, uint64_t groups, uint64_t cycles, uint64_t end_tick)
{
   if (!is_ours() || sampler->state != SAMPLING || !(from.me ? counts_compute : counts_graphics))
      return;

   const uint64_t ticks = cycles * chip->counter_khz / 1000 / chip->shader_mhz;
   const uint64_t count = (cycles + interval() - 1) / interval();

   take_sample(end_tick - ticks, 0);
   for (uint64_t i = 1; i <= count; i++)
      take_sample(end_tick - ticks + ticks * i / count, groups);
}

static void
start(void)
{
   if (!trace_is_started() || !(selected & EVERY_ENGINE))
      fail("sampling starts before the trace has, or with one engine selected");
   if (!stages || interval() < 32 || (ring_address() | ring_size()) % 32)
      fail("sampling starts without stages, an interval or an aligned ring");

   find_sources();
   if (ring_size() < HEADER_BYTES + source_count * sizeof(uint16_t))
      fail("the ring has no room for a sample");
   ring = gpu_memory(ring_address(), ring_size());
   ring_used = last_tick = 0;
   sampler->owner = this_owner();
}

static void
reset(void)
{
   if (sampler->state != RESET && sampler->owner.pid != getpid() && !owner_is_kept(sampler->owner))
      fail("the counters were still sampled when their process's buffers were freed");

   memset(segments, 0, sizeof(segments));
   memset(registers, 0, sizeof(registers));
   select_count = stages = 0;
   counts_graphics = counts_compute = false;
}

static void
change_state(enum state state)
{
   if (state == STOPPED && chip->gfx < 110)
      fail("SQ's counters must never be stopped on this chip");
   if (state == STOPPED && (sampler->state != SAMPLING || counts_compute))
      fail("sampling stops before it started, or while a queue still counts");

   if (state == RESET)
      reset();
   else if (sampler->state == RESET)
      start();
   else
      take_sample(chip_counter(), 0);
   sampler->state = state;
}

void
counters_write(uint32_t reg, uint32_t value, enum route route, struct pipe from)
{
   if (reg == SELECT_INSTANCE)
      selected = value;
   else if (reg == CONTROL)
      change_state(value >> 4 & 15);
   else if (reg == COMPUTE_ENABLE)
      counts_compute = value & 1;
   else if (reg == STAGES)
      stages = value;
   else if (reg >= FIRST_SAMPLER_REGISTER && reg <= LAST_SAMPLER_REGISTER)
      write_sampler(reg, value);
   else if (is_select(reg))
      write_select(reg, value, !from.me && route != BY_SET_PACKET_UNFILTERED);
}

void
counters_event(unsigned type, struct pipe from)
{
   if (type != EVENT_START && type != EVENT_STOP)
      return;
   if (from.me)
      fail("a compute queue has no event for its counters");
   counts_graphics = type == EVENT_START;
}

void
counters_check_paused(void)
{
   if (is_ours() && counts_compute)
      fail("the trace stops before the counters do");
}

void
counters_check_resident(void)
{
   if (is_ours())
      gpu_memory(ring_address(), ring_size());
}

void
counters_check_unmap(uint64_t address, uint64_t size)
{
   if (is_ours() && ring_address() - address < size)
      counters_check_off("their ring was unmapped");
}

void
counters_check_off(const char *when)
{
   if (sampler->state != RESET && (is_ours() || !owner_is_alive(sampler->owner)))
      fail("the counters were still sampled when %s", when);
}
