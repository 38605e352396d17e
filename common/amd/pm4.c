/* SPDX-License-Identifier: MIT */
#include "amd/pm4.h"

#include <string.h>

#include "amd/registers.h"
#include "util/macros.h"

#define HEADER_FOR_COMPUTE (1u << 1)
#define HEADER_RESET_FILTER_CAM (1u << 2)

#define COPY_FROM_PERF 4u
#define COPY_FROM_IMMEDIATE 5u
#define COPY_TO_L2 (2u << 8)
#define COPY_TO_PERF (4u << 8)
#define COPY_CONFIRM (1u << 20)

#define WAIT_POLL_INTERVAL 4
#define COHERENCY_POLL_INTERVAL 10

/* Instruction, scalar, vector and L2 caches, in each generation's terms. */
#define GFX8_INVALIDATE_ALL 0x28c40000u
#define GFX10_INVALIDATE_ALL 0xc3b1u
#define GFX12_INVALIDATE_ALL 0xc181u

static void
put_packet(struct pm4 *pm4, uint32_t header, const uint32_t *body, unsigned count)
{
   pm4->dwords[pm4->count++] = header;
   memcpy(&pm4->dwords[pm4->count], body, count * sizeof(*body));
   pm4->count += count;
}

#define PACKET(pm4, opcode, flags, ...)                                                            \
   do {                                                                                            \
      const uint32_t body[] = {__VA_ARGS__};                                                       \
      put_packet(pm4, PM4_HEADER(opcode, ARRAY_SIZE(body)) | (flags), body, ARRAY_SIZE(body));     \
   } while (0)

/*
 * The graphics command processor drops a write that repeats the last one, not
 * knowing that another engine is selected. On a compute queue the flag hangs.
 */
static bool
must_bypass_filter(const struct pm4 *pm4, uint32_t reg)
{
   return pm4->queue == AMD_QUEUE_GRAPHICS &&
          ((reg >= GFX11_TT_REGISTERS && reg < GFX11_TT_REGISTERS_END) ||
           (reg == GRBM_GFX_INDEX && pm4->chip->level >= AMD_GFX12));
}

void
pm4_set_register(struct pm4 *pm4, uint32_t reg, uint32_t value)
{
   if (reg >= UCONFIG_REGISTERS)
      PACKET(pm4, PM4_SET_UCONFIG_REG, must_bypass_filter(pm4, reg) ? HEADER_RESET_FILTER_CAM : 0,
             (reg - UCONFIG_REGISTERS) / 4, value);
   else if (reg >= SH_REGISTERS && reg < SH_REGISTERS_END)
      PACKET(pm4, PM4_SET_SH_REG, 0, (reg - SH_REGISTERS) / 4, value);
   else /* privileged: no SET packet reaches it */
      PACKET(pm4, PM4_COPY_DATA, 0, COPY_FROM_IMMEDIATE | COPY_TO_PERF, value, 0, reg / 4, 0);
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
