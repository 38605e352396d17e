/* SPDX-License-Identifier: MIT */
#include "amd/pm4.h"

#include <assert.h>
#include <string.h>

#include "amd/registers.h"
#include "util/macros.h"

#define HEADER_PREDICATED (1u << 0)
#define HEADER_FOR_COMPUTE (1u << 1)
#define HEADER_RESET_FILTER_CAM (1u << 2)

#define COPY_FROM_PERF 4u
#define COPY_FROM_IMMEDIATE 5u
#define COPY_FROM_CLOCK 9u
#define COPY_TO_L2 (2u << 8)
#define COPY_TO_PERF (4u << 8)
#define COPY_TO_MEMORY (5u << 8)
#define COPY_64_BITS (1u << 16)
#define COPY_CONFIRM (1u << 20)

#define WRITE_ONE_ADDRESS (1u << 16)
#define WRITE_CONFIRM (1u << 20)

#define END_OF_PIPE_CONFIRM (3u << 24)
#define END_OF_PIPE_CLOCK (3u << 29)

#define DMA_THROUGH_L2 (3u << 20 | 3u << 29)
#define DMA_WAIT (1u << 31)

#define WAIT_POLL_INTERVAL 4
#define COHERENCY_POLL_INTERVAL 10

/* Instruction, scalar, vector and L2 caches, in each generation's terms. */
#define GFX8_INVALIDATE_ALL 0x28c40000u
#define GFX10_INVALIDATE_ALL 0xc3b1u
#define GFX12_INVALIDATE_ALL 0xc181u

static void
put_dwords(struct pm4 *pm4, const uint32_t *dwords, unsigned count)
{
   memcpy(&pm4->dwords[pm4->count], dwords, count * sizeof(*dwords));
   pm4->count += count;
}

/* Makes room for the whole packet. */
static void
put_header(struct pm4 *pm4, uint32_t header)
{
   if (pm4->count + pm4_packet_dwords(header) > PM4_MAX_DWORDS) {
      assert(pm4->spill);
      pm4->spill(pm4);
      pm4->count = 0;
   }
   pm4->dwords[pm4->count++] = header;
}

#define PACKET(pm4, opcode, flags, ...)                                                            \
   do {                                                                                            \
      const uint32_t body[] = {__VA_ARGS__};                                                       \
      put_header(pm4, PM4_HEADER(opcode, ARRAY_SIZE(body)) | (flags));                             \
      put_dwords(pm4, body, ARRAY_SIZE(body));                                                     \
   } while (0)

/*
 * The graphics command processor drops a write that repeats the last one, not
 * knowing that another engine is selected. On a compute queue the flag hangs.
 */
void
pm4_set_register_unfiltered(struct pm4 *pm4, uint32_t reg, uint32_t value)
{
   PACKET(pm4, PM4_SET_UCONFIG_REG, pm4->queue == AMD_QUEUE_GRAPHICS ? HEADER_RESET_FILTER_CAM : 0,
          (reg - UCONFIG_REGISTERS) / 4, value);
}

static bool
must_bypass_filter(const struct pm4 *pm4, uint32_t reg)
{
   return (reg >= GFX11_TT_REGISTERS && reg < GFX11_TT_REGISTERS_END) ||
          (reg == GRBM_GFX_INDEX && pm4->chip->level >= AMD_GFX12);
}

void
pm4_set_register(struct pm4 *pm4, uint32_t reg, uint32_t value)
{
   if (must_bypass_filter(pm4, reg))
      pm4_set_register_unfiltered(pm4, reg, value);
   else if (reg >= UCONFIG_REGISTERS)
      PACKET(pm4, PM4_SET_UCONFIG_REG, 0, (reg - UCONFIG_REGISTERS) / 4, value);
   else if (reg >= SH_REGISTERS && reg < SH_REGISTERS_END)
      PACKET(pm4, PM4_SET_SH_REG, 0, (reg - SH_REGISTERS) / 4, value);
   else /* privileged: no SET packet reaches it */
      PACKET(pm4, PM4_COPY_DATA, 0, COPY_FROM_IMMEDIATE | COPY_TO_PERF, value, 0, reg / 4, 0);
}

void
pm4_feed_register(struct pm4 *pm4, uint32_t reg, const uint32_t *values, unsigned count)
{
   const uint32_t target[] = {WRITE_ONE_ADDRESS | WRITE_CONFIRM, reg / 4, 0};

   put_header(pm4, PM4_HEADER(PM4_WRITE_DATA, ARRAY_SIZE(target) + count));
   put_dwords(pm4, target, ARRAY_SIZE(target));
   put_dwords(pm4, values, count);
}

void
pm4_wait_register(struct pm4 *pm4, uint32_t reg, uint32_t mask, enum pm4_compare compare)
{
   PACKET(pm4, PM4_WAIT_REG_MEM, 0, compare, reg / 4, 0, 0, mask, WAIT_POLL_INTERVAL);
}

void
pm4_save_register(struct pm4 *pm4, uint32_t reg, uint64_t address)
{
   PACKET(pm4, PM4_COPY_DATA, 0, COPY_FROM_PERF | COPY_TO_L2 | COPY_CONFIRM, reg / 4, 0, address,
          address >> 32);
}

void
pm4_write_memory(struct pm4 *pm4, uint64_t address, uint32_t value)
{
   PACKET(pm4, PM4_COPY_DATA, 0, COPY_FROM_IMMEDIATE | COPY_TO_L2 | COPY_CONFIRM, value, 0, address,
          address >> 32);
}

void
pm4_event(struct pm4 *pm4, enum pm4_event event)
{
   PACKET(pm4, PM4_EVENT_WRITE, 0, event);
}

void
pm4_user_data(struct pm4 *pm4, const uint32_t *dwords, unsigned count)
{
   const uint32_t reg = (TT_USERDATA_2 - UCONFIG_REGISTERS) / 4;
   const uint32_t flags = pm4->queue == AMD_QUEUE_GRAPHICS && pm4->chip->level >= AMD_GFX10
                             ? HEADER_RESET_FILTER_CAM
                             : 0;

   for (; count >= 2; count -= 2, dwords += 2)
      PACKET(pm4, PM4_SET_UCONFIG_REG, flags, reg, dwords[0], dwords[1]);
   if (count)
      PACKET(pm4, PM4_SET_UCONFIG_REG, flags, reg, dwords[0]);
}

void
pm4_work_done(struct pm4 *pm4, bool predicated)
{
   PACKET(pm4, PM4_EVENT_WRITE, predicated ? HEADER_PREDICATED : 0, PM4_EVENT_THREAD_TRACE_MARKER);
}

void
pm4_timestamp_now(struct pm4 *pm4, uint64_t address)
{
   PACKET(pm4, PM4_COPY_DATA, 0, COPY_FROM_CLOCK | COPY_TO_MEMORY | COPY_64_BITS | COPY_CONFIRM, 0,
          0, address, address >> 32);
}

void
pm4_timestamp_when_done(struct pm4 *pm4, uint64_t address, uint64_t scratch)
{
   const enum amd_level level = pm4->chip->level;
   const bool graphics = pm4->queue == AMD_QUEUE_GRAPHICS;
   const uint32_t event = PM4_EVENT_BOTTOM_OF_PIPE, what = END_OF_PIPE_CLOCK | END_OF_PIPE_CONFIRM;

   /* GFX9 hangs unless its occlusion counters are dumped just before. */
   if (graphics && level == AMD_GFX9)
      PACKET(pm4, PM4_EVENT_WRITE, 0, PM4_EVENT_ZPASS_DONE, scratch, scratch >> 32);

   if (level >= AMD_GFX9) {
      PACKET(pm4, PM4_RELEASE_MEM, 0, event, what, address, address >> 32, 0, 0, 0);
   } else if (!graphics) {
      PACKET(pm4, PM4_RELEASE_MEM, 0, event, what, address, address >> 32, 0, 0);
   } else {
      /* On GFX8 only a second event is sure to come after all of the work. */
      PACKET(pm4, PM4_EVENT_WRITE_EOP, 0, event, scratch, (scratch >> 32 & 0xffff) | what, 0, 0);
      PACKET(pm4, PM4_EVENT_WRITE_EOP, 0, event, address, (address >> 32 & 0xffff) | what, 0, 0);
   }
}

void
pm4_copy(struct pm4 *pm4, uint64_t to, uint64_t from, uint32_t size)
{
   PACKET(pm4, PM4_DMA_DATA, 0, DMA_WAIT | (pm4->chip->level >= AMD_GFX9 ? DMA_THROUGH_L2 : 0),
          from, from >> 32, to, to >> 32, size);
}

/* Where in a packet's body the value for a shader register stands, or 0. */
static uint32_t
find_in_packet(enum pm4_opcode opcode, const uint32_t *body, uint32_t count, uint32_t index)
{
   switch (opcode) {
   case PM4_SET_SH_REG:
      return index - (body[0] & 0xffff) < count - 1 ? 1 + index - (body[0] & 0xffff) : 0;
   case PM4_SET_SH_REG_PAIRS:
      for (uint32_t i = 0; i + 1 < count; i += 2) {
         if ((body[i] & 0xffff) == index)
            return i + 1;
      }
      return 0;
   case PM4_SET_SH_REG_PAIRS_PACKED:
   case PM4_SET_SH_REG_PAIRS_PACKED_N:
      /* A count, then groups of two indices in one dword and their two values. */
      for (uint32_t i = 1; i + 2 < count; i += 3) {
         if ((body[i] & 0xffff) == index || body[i] >> 16 == index)
            return i + ((body[i] & 0xffff) == index ? 1 : 2);
      }
      return 0;
   default:
      return 0;
   }
}

bool
pm4_find_shader_register(const uint32_t *dwords, uint32_t count, uint32_t reg, uint32_t *value)
{
   for (uint32_t at = 0, size; at < count; at += size) {
      const uint32_t header = dwords[at], *body = &dwords[at + 1];

      size = pm4_packet_dwords(header);
      if (header >> 30 != 3 || size > count - at)
         return false;

      const uint32_t found =
         find_in_packet(header >> 8 & 0xff, body, size - 1, (reg - SH_REGISTERS) / 4);
      if (found) {
         *value = body[found];
         return true;
      }
   }
   return false;
}

void
pm4_drain(struct pm4 *pm4)
{
   const enum amd_level level = pm4->chip->level;
   const bool graphics = pm4->queue == AMD_QUEUE_GRAPHICS;

   /* The range is all of memory, and its upper half is not equally wide everywhere. */
   const uint32_t size_high =
      level == AMD_GFX8 || (level >= AMD_GFX12 && !graphics) ? 0xff : 0xffffff;

   if (graphics)
      pm4_event(pm4, PM4_EVENT_PS_PARTIAL_FLUSH);
   pm4_event(pm4, PM4_EVENT_CS_PARTIAL_FLUSH);

   if (level >= AMD_GFX10) {
      PACKET(pm4, PM4_ACQUIRE_MEM, 0, 0, UINT32_MAX, size_high, 0, 0, COHERENCY_POLL_INTERVAL,
             level >= AMD_GFX12 ? GFX12_INVALIDATE_ALL : GFX10_INVALIDATE_ALL);
      return;
   }

   if (graphics)
      PACKET(pm4, PM4_PFP_SYNC_ME, 0, 0);
   if (graphics && level == AMD_GFX8)
      PACKET(pm4, PM4_SURFACE_SYNC, 0, GFX8_INVALIDATE_ALL, UINT32_MAX, 0, COHERENCY_POLL_INTERVAL);
   else
      PACKET(pm4, PM4_ACQUIRE_MEM, graphics ? 0 : HEADER_FOR_COMPUTE, GFX8_INVALIDATE_ALL,
             UINT32_MAX, size_high, 0, 0, COHERENCY_POLL_INTERVAL);
}

void
pm4_pad(struct pm4 *pm4)
{
   while (pm4->count % 8)
      pm4->dwords[pm4->count++] = PM4_NOP;
}
