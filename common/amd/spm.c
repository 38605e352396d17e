/* SPDX-License-Identifier: MIT */
#include "amd/spm.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "amd/registers.h"
#include "util/macros.h"

#define LINE_BYTES (AMD_SPM_LINE_VALUES * sizeof(uint16_t))
#define LINE_DWORDS (LINE_BYTES / sizeof(uint32_t))
#define RING_HEADER_BYTES 32
#define TIMESTAMP_VALUES 4

/* What the registers for the line counts and the fields of a muxsel entry have room for. */
#define MAX_ENGINES 6
#define MAX_CUS_PER_ARRAY 16
#define MAX_L2_BLOCKS 32

/* Blocks */

enum spm_scope {
   IN_EACH_ARRAY,
   IN_EACH_ENGINE,
   GLOBAL,
};

struct spm_block {
   enum spm_scope scope;
   unsigned instances; /* in its scope */
   uint8_t muxsel_id;
   uint32_t select; /* its first register */
};

static struct spm_block
describe_block(const struct amd_chip *chip, enum amd_block block)
{
   switch (block) {
   case AMD_BLOCK_SQ:
      return (struct spm_block){IN_EACH_ENGINE, 1, 9, SQ_PERFCOUNTER0_SELECT};
   case AMD_BLOCK_SQ_WGP: /* four, however many workgroup processors there are */
      return (struct spm_block){IN_EACH_ARRAY, 4, 17, SQ_PERFCOUNTER0_SELECT};
   case AMD_BLOCK_TCP:
      return (struct spm_block){IN_EACH_ARRAY, chip->cus_per_array, 7, TCP_PERFCOUNTER0_SELECT};
   case AMD_BLOCK_GL1C:
      return (struct spm_block){IN_EACH_ARRAY, 4, 12, GL1C_PERFCOUNTER0_SELECT};
   default:
      return (struct spm_block){GLOBAL, chip->l2_blocks, 8, GL2C_PERFCOUNTER0_SELECT};
   }
}

static unsigned
instances_per_engine(const struct amd_chip *chip, const struct spm_block *block)
{
   return block->instances * (block->scope == IN_EACH_ARRAY ? chip->arrays_per_engine : 1);
}

static unsigned
instances_in_all(const struct amd_spm_layout *layout, const struct spm_block *block)
{
   return instances_per_engine(layout->chip, block) *
          (block->scope == GLOBAL ? 1 : layout->engine_count);
}

struct spm_location {
   unsigned engine, array, instance;
};

static struct spm_location
locate(const struct amd_chip *chip, const struct spm_block *block, unsigned instance)
{
   const unsigned per_engine = instances_per_engine(chip, block);

   return (struct spm_location){instance / per_engine, instance % per_engine / block->instances,
                                instance % block->instances};
}

/* The layout */

/* A wire carries two counters, an even and an odd one. GFX10's SQ takes a whole wire for each. */
static unsigned
counter_number(const struct amd_cache_events *events, unsigned index)
{
   const enum amd_block block = events->items[index].block;
   unsigned earlier = 0;

   for (unsigned i = 0; i < index; i++)
      earlier += events->items[i].block == block;
   return block == AMD_BLOCK_SQ ? 2 * earlier : earlier;
}

/* The global lines, or an engine's. Even counters fill the even lines, and odd ones the odd. */
struct spm_segment {
   unsigned used[2];
};

static unsigned
take_place(struct spm_segment *segment, unsigned counter)
{
   const unsigned parity = counter % 2, nth = segment->used[parity]++;

   return (nth / AMD_SPM_LINE_VALUES * 2 + parity) * AMD_SPM_LINE_VALUES +
          nth % AMD_SPM_LINE_VALUES;
}

static unsigned
lines_of(struct spm_segment segment)
{
   const unsigned even = DIV_ROUND_UP(segment.used[0], AMD_SPM_LINE_VALUES);
   const unsigned odd = DIV_ROUND_UP(segment.used[1], AMD_SPM_LINE_VALUES);

   return even > odd ? 2 * even - 1 : 2 * odd;
}

static unsigned
first_line_of(const struct amd_spm_layout *layout, unsigned engine)
{
   return layout->global_lines + engine * layout->lines_per_engine;
}

static unsigned
total_lines(const struct amd_spm_layout *layout)
{
   return first_line_of(layout, layout->engine_count);
}

static void
count_lines(struct amd_spm_layout *layout, const struct amd_cache_events *events)
{
   struct spm_segment global = {{TIMESTAMP_VALUES}}, engine = {0};

   for (unsigned i = 0; i < events->count; i++) {
      const struct spm_block block = describe_block(layout->chip, events->items[i].block);

      (block.scope == GLOBAL ? &global : &engine)->used[counter_number(events, i) % 2] +=
         instances_per_engine(layout->chip, &block);
   }
   layout->global_lines = lines_of(global);
   layout->lines_per_engine = lines_of(engine);
   assert(total_lines(layout) <= AMD_SPM_MAX_LINES);
}

static uint16_t
muxsel_entry(const struct amd_chip *chip, const struct spm_block *block, struct spm_location at,
             unsigned counter)
{
   return chip->level >= AMD_GFX11 ? GFX11_MUXSEL(block->muxsel_id, at.array, at.instance, counter)
                                   : GFX10_MUXSEL(block->muxsel_id, at.array, at.instance, counter);
}

static void
place_counters(struct amd_spm_layout *layout, const struct amd_cache_events *events)
{
   const struct amd_chip *chip = layout->chip;
   struct spm_segment global = {{TIMESTAMP_VALUES}}, engines[MAX_ENGINES] = {0};

   for (unsigned i = 0; i < TIMESTAMP_VALUES; i++)
      layout->muxsel[i] =
         chip->level >= AMD_GFX11 ? GFX11_MUXSEL_TIMESTAMP + i : GFX10_MUXSEL_TIMESTAMP;

   for (unsigned i = 0; i < events->count; i++) {
      const struct amd_cache_event *event = &events->items[i];
      const struct spm_block block = describe_block(chip, event->block);
      const unsigned counter = counter_number(events, i);

      for (unsigned instance = 0; instance < instances_in_all(layout, &block); instance++) {
         const struct spm_location at = locate(chip, &block, instance);
         const unsigned place = block.scope == GLOBAL
                                   ? take_place(&global, counter)
                                   : first_line_of(layout, at.engine) * AMD_SPM_LINE_VALUES +
                                        take_place(&engines[at.engine], counter);

         layout->muxsel[place] = muxsel_entry(chip, &block, at, counter);
         layout->counters[layout->counter_count++] =
            (struct amd_spm_counter){event->block, event->id, instance, place};
      }
   }
}

/* No driver that can be read shows how to lay out these chips, and a wrong stream may hang one. */
static const char *
find_obstacle(const struct amd_chip *chip, unsigned live_engines)
{
   if (chip->level < AMD_GFX10 || chip->level > AMD_GFX11)
      return "they are sampled on GFX10, 10.3 and 11.0 only";

   unsigned cus = 0;
   for (unsigned engine = 0; engine < live_engines; engine++) {
      if (!amd_engine_is_live(chip, engine))
         return "a shader engine other than the last ones is fused off";
      for (unsigned array = 0; array < chip->arrays_per_engine; array++)
         cus += __builtin_popcount(chip->cu_mask[engine][array]);
   }

   if (!cus || live_engines > (chip->level >= AMD_GFX11 ? MAX_ENGINES : 4) ||
       chip->cus_per_array > MAX_CUS_PER_ARRAY || !chip->l2_blocks ||
       chip->l2_blocks > MAX_L2_BLOCKS)
      return "the kernel describes a chip whose counters do not fit the registers";
   if (DIV_ROUND_UP(cus, 2 * live_engines * chip->arrays_per_engine) * 2 != chip->cus_per_array)
      return "too many compute units are fused off to tell how the rest are numbered";
   return NULL;
}

const char *
amd_spm_layout_init(struct amd_spm_layout *layout, const struct amd_chip *chip)
{
   const struct amd_cache_events events = amd_cache_events(chip->level);

   *layout = (struct amd_spm_layout){.chip = chip};
   amd_foreach_live_engine(engine, chip)
      layout->engine_count++;

   const char *obstacle = find_obstacle(chip, layout->engine_count);
   if (!obstacle) {
      count_lines(layout, &events);
      place_counters(layout, &events);
   }
   return obstacle;
}

/* The streams */

static void
count_all_stages(struct pm4 *pm4)
{
   if (pm4->chip->level >= AMD_GFX11) {
      pm4_set_register(pm4, SQ_PERFCOUNTER_CTRL, GFX11_COUNT_ALL_STAGES);
      pm4_set_register(pm4, GFX11_SQG_PERFCOUNTER_CTRL, GFX11_COUNT_ALL_STAGES);
   } else {
      pm4_set_register(pm4, SQ_PERFCOUNTER_CTRL, GFX10_COUNT_ALL_STAGES);
   }
}

static void
describe_ring(struct pm4 *pm4, const struct amd_spm_ring *ring)
{
   pm4_set_register(pm4, SPM_PERFMON_CNTL, SPM_SAMPLE_EVERY(AMD_SPM_INTERVAL));
   pm4_set_register(pm4, SPM_RING_BASE_LO, ring->address);
   pm4_set_register(pm4, SPM_RING_BASE_HI, ring->address >> 32 & 0xffff);
   pm4_set_register(pm4, SPM_RING_SIZE, ring->size);
   pm4_set_register(pm4, SPM_ACCUM_MODE, 0);
}

static void
describe_sample(struct pm4 *pm4, const struct amd_spm_layout *layout)
{
   if (pm4->chip->level >= AMD_GFX11) {
      pm4_set_register(pm4, GFX11_SPM_SEGMENT_SIZE,
                       total_lines(layout) | layout->global_lines << 16 |
                          layout->lines_per_engine << 24);
      pm4_set_register(pm4, GFX11_SPM_RING_WRPTR, 0);
      return;
   }

   uint32_t engine_lines = 0;
   for (unsigned engine = 0; engine < layout->engine_count; engine++)
      engine_lines |= layout->lines_per_engine << 8 * engine;

   pm4_set_register(pm4, GFX10_SPM_SEGMENT_SIZE, 0);
   pm4_set_register(pm4, GFX10_SPM_SE3TO0_SEGMENT_SIZE, engine_lines);
   pm4_set_register(pm4, GFX10_SPM_GLB_SEGMENT_SIZE,
                    total_lines(layout) | layout->global_lines << 8);
}

/* The data register follows the one for the address. */
static void
load_lines(struct pm4 *pm4, uint32_t address_register, const uint16_t *muxsel, size_t lines)
{
   for (size_t line = 0; line < lines; line++) {
      uint32_t dwords[LINE_DWORDS];

      memcpy(dwords, &muxsel[line * AMD_SPM_LINE_VALUES], sizeof(dwords));
      pm4_set_register_unfiltered(pm4, address_register, line * LINE_DWORDS);
      pm4_feed_register(pm4, address_register + 4, dwords, LINE_DWORDS);
   }
}

static void
load_muxsel(struct pm4 *pm4, const struct amd_spm_layout *layout)
{
   const bool moved = pm4->chip->level >= AMD_GFX11;

   for (unsigned engine = 0; engine < layout->engine_count; engine++) {
      pm4_set_register(pm4, GRBM_GFX_INDEX, GRBM_WHOLE_ENGINE(engine));
      load_lines(pm4, moved ? GFX11_SPM_SE_MUXSEL_ADDR : GFX10_SPM_SE_MUXSEL_ADDR,
                 &layout->muxsel[(size_t)first_line_of(layout, engine) * AMD_SPM_LINE_VALUES],
                 layout->lines_per_engine);
   }
   pm4_set_register(pm4, GRBM_GFX_INDEX, GRBM_ALL_ENGINES);
   load_lines(pm4, moved ? GFX11_SPM_GLOBAL_MUXSEL_ADDR : GFX10_SPM_GLOBAL_MUXSEL_ADDR,
              layout->muxsel, layout->global_lines);
}

static uint32_t
grbm_index(enum amd_block block, struct spm_location at)
{
   switch (block) {
   case AMD_BLOCK_SQ:
      return GRBM_WHOLE_ENGINE(at.engine);
   case AMD_BLOCK_SQ_WGP: /* the low bits choose a part of the workgroup processor */
      return GRBM_INSTANCE(at.engine, at.array, at.instance << 2);
   case AMD_BLOCK_GL2C:
      return GRBM_GLOBAL_INSTANCE(at.instance);
   default:
      return GRBM_INSTANCE(at.engine, at.array, at.instance);
   }
}

/* SQ has a register for each event. The others have two, with room for two events in each. */
static void
select_events(struct pm4 *pm4, const struct amd_spm_layout *layout, enum amd_block id)
{
   const struct amd_cache_events events = amd_cache_events(pm4->chip->level);
   const struct spm_block block = describe_block(pm4->chip, id);
   uint32_t selects[AMD_MAX_CACHE_EVENTS] = {0};
   unsigned count = 0;

   for (const struct amd_cache_event *event = events.items; event < events.items + events.count;
        event++) {
      if (event->block != id)
         continue;

      if (id == AMD_BLOCK_SQ)
         selects[count] = SELECT_32_BIT_CLAMP | SELECT_ALL_SQC_BANKS | event->id;
      else if (id == AMD_BLOCK_SQ_WGP)
         selects[count] = SELECT_16_BIT_CLAMP | event->id;
      else
         selects[0] |= SELECT_16_BIT_CLAMP | event->id << SELECT_EVENT_BITS * count;
      count++;
   }

   for (unsigned instance = 0; instance < instances_in_all(layout, &block); instance++) {
      pm4_set_register(pm4, GRBM_GFX_INDEX, grbm_index(id, locate(pm4->chip, &block, instance)));
      for (unsigned i = 0; i < count; i++)
         pm4_set_register_unfiltered(pm4, block.select + 4 * i, selects[i]);
   }
}

void
amd_spm_configure(struct pm4 *pm4, const struct amd_spm_ring *ring)
{
   const struct amd_spm_layout *layout = ring->layout;

   count_all_stages(pm4);
   describe_ring(pm4, ring);
   describe_sample(pm4, layout);
   load_muxsel(pm4, layout);

   select_events(pm4, layout, pm4->chip->level >= AMD_GFX11 ? AMD_BLOCK_SQ_WGP : AMD_BLOCK_SQ);
   select_events(pm4, layout, AMD_BLOCK_TCP);
   select_events(pm4, layout, AMD_BLOCK_GL1C);
   select_events(pm4, layout, AMD_BLOCK_GL2C);
   pm4_set_register(pm4, GRBM_GFX_INDEX, GRBM_ALL_ENGINES);
}

static void
count_this_queue(struct pm4 *pm4, bool on)
{
   if (pm4->queue == AMD_QUEUE_GRAPHICS)
      pm4_event(pm4, on ? PM4_EVENT_PERFCOUNTER_START : PM4_EVENT_PERFCOUNTER_STOP);
   pm4_set_register(pm4, COMPUTE_PERFCOUNT_ENABLE, on);
}

void
amd_spm_start(struct pm4 *pm4)
{
   pm4_set_register(pm4, CP_PERFMON_CNTL, CP_PERFMON_START_SAMPLING);
   count_this_queue(pm4, true);
}

/* Before GFX11, SQ's counters must never be stopped. They run on until the reset that follows. */
void
amd_spm_stop(struct pm4 *pm4)
{
   count_this_queue(pm4, false);
   pm4_set_register(pm4, CP_PERFMON_CNTL,
                    pm4->chip->level >= AMD_GFX11 ? CP_PERFMON_STOP_SAMPLING
                                                  : CP_PERFMON_START_SAMPLING);
}

/* The ring */

static size_t
sample_bytes(const struct amd_spm_layout *layout)
{
   return total_lines(layout) * LINE_BYTES;
}

static size_t
capacity_of(const struct amd_spm_ring *ring)
{
   return (ring->size - RING_HEADER_BYTES) / sample_bytes(ring->layout);
}

/*
 * After a wrap the header can still count whole samples, with rising times. But
 * the last sample that the ring has room for has then been given a timestamp.
 */
static uint64_t *
last_timestamp(const struct amd_spm_ring *ring)
{
   return (uint64_t *)((char *)ring->data + RING_HEADER_BYTES +
                       (capacity_of(ring) - 1) * sample_bytes(ring->layout));
}

void
amd_spm_clear(const struct amd_spm_ring *ring)
{
   memset(ring->data, 0, RING_HEADER_BYTES);
   *last_timestamp(ring) = 0;
}

const uint16_t *
amd_spm_sample(const struct amd_spm_samples *samples, uint32_t index)
{
   return samples->values + index * sample_bytes(samples->layout) / sizeof(*samples->values);
}

static bool
times_rise(const struct amd_spm_samples *samples)
{
   uint64_t last = 0, time;

   for (uint32_t i = 0; i < samples->count; i++, last = time) {
      memcpy(&time, amd_spm_sample(samples, i), sizeof(time));
      if (time <= last)
         return false;
   }
   return true;
}

enum amd_spm_outcome
amd_spm_read(const struct amd_spm_ring *ring, struct amd_spm_samples *samples)
{
   const struct amd_spm_layout *layout = ring->layout;
   const uint64_t unit = layout->chip->level >= AMD_GFX11 ? LINE_BYTES : 1;
   const uint64_t bytes = *(const uint32_t *)ring->data * unit;
   struct amd_spm_samples copy = {layout, .count = bytes / sample_bytes(layout)};

   *samples = (struct amd_spm_samples){layout};
   if (*last_timestamp(ring))
      return AMD_SPM_FULL;
   if (bytes % sample_bytes(layout) || copy.count >= capacity_of(ring))
      return AMD_SPM_GARBLED;

   /* In one go, since each read of video memory is a trip over the bus. */
   copy.values = malloc(MAX2(bytes, 1));
   if (!copy.values)
      return AMD_SPM_NO_MEMORY;
   memcpy(copy.values, (const char *)ring->data + RING_HEADER_BYTES, bytes);

   if (!times_rise(&copy)) {
      free(copy.values);
      return AMD_SPM_GARBLED;
   }
   *samples = copy;
   return AMD_SPM_WHOLE;
}
