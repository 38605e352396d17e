/* SPDX-License-Identifier: MIT */
#include "amd/sqtt.h"

#include "amd/registers.h"

/* The write pointer counts in these. */
#define WRITE_UNIT 32u

/* What a stop saves for each engine. */
struct sqtt_status {
   uint32_t write_pointer, status, counter;
};

struct sqtt_generation;
typedef void arm_engine(struct pm4 *pm4, const struct sqtt_generation *generation, uint64_t page,
                        uint32_t pages, unsigned unit, uint32_t tokens);

struct sqtt_generation {
   arm_engine *arm;

   uint32_t clock_gating; /* 0: the kernel stops gating in a profiling pstate */
   uint32_t sqg, sqg_off, sqg_events;
   bool resets_counters;

   uint32_t control, control_on, control_off;
   uint32_t mask, tokens;

   uint32_t write_pointer, status, counter;
   uint32_t busy, finish_done; /* status bits; 0: nothing to wait for */
};

/* In each of these the last write arms the engine. */

static void
arm_gfx8(struct pm4 *pm4, const struct sqtt_generation *generation, uint64_t page, uint32_t pages,
         unsigned cu, uint32_t tokens)
{
   pm4_set_register(pm4, GFX8_TT_BASE2, page >> 32 & 0xf);
   pm4_set_register(pm4, GFX8_TT_BASE, page);
   pm4_set_register(pm4, GFX8_TT_SIZE, pages);
   pm4_set_register(pm4, GFX8_TT_CTRL, GFX8_CTRL_RESET_BUFFER);
   pm4_set_register(pm4, GFX8_TT_MASK, generation->mask | cu);
   pm4_set_register(pm4, GFX8_TT_TOKEN_MASK, tokens);
   pm4_set_register(pm4, GFX8_TT_PERF_MASK, UINT32_MAX);
   pm4_set_register(pm4, GFX8_TT_TOKEN_MASK2, UINT32_MAX);
   pm4_set_register(pm4, GFX8_TT_HIWATER, 4);
   if (pm4->chip->level == AMD_GFX9)
      pm4_set_register(pm4, GFX8_TT_STATUS, 0); /* clears an old memory error */
   pm4_set_register(pm4, GFX8_TT_MODE, generation->control_on);
}

static void
arm_gfx10(struct pm4 *pm4, const struct sqtt_generation *generation, uint64_t page, uint32_t pages,
          unsigned wgp, uint32_t tokens)
{
   const bool moved = pm4->chip->level >= AMD_GFX11;

   pm4_set_register(pm4, moved ? GFX11_TT_BUF0_SIZE : GFX10_TT_BUF0_SIZE,
                    pages << 8 | (page >> 32 & 0xf));
   pm4_set_register(pm4, moved ? GFX11_TT_BUF0_BASE : GFX10_TT_BUF0_BASE, page);
   pm4_set_register(pm4, moved ? GFX11_TT_MASK : GFX10_TT_MASK,
                    generation->mask | GFX10_MASK_WGP(wgp));
   pm4_set_register(pm4, moved ? GFX11_TT_TOKEN_MASK : GFX10_TT_TOKEN_MASK, tokens);
   pm4_set_register(pm4, generation->control, generation->control_on);
}

static void
arm_gfx12(struct pm4 *pm4, const struct sqtt_generation *generation, uint64_t page, uint32_t pages,
          unsigned wgp, uint32_t tokens)
{
   pm4_set_register(pm4, GFX12_TT_BUF0_SIZE, pages);
   pm4_set_register(pm4, GFX12_TT_BUF0_BASE_LO, page);
   pm4_set_register(pm4, GFX12_TT_BUF0_BASE_HI, page >> 32 & 0x1fff);
   pm4_set_register(pm4, GFX11_TT_WPTR, 0);
   pm4_set_register(pm4, GFX11_TT_MASK, generation->mask | GFX10_MASK_WGP(wgp));
   pm4_set_register(pm4, GFX11_TT_TOKEN_MASK, tokens);
   pm4_set_register(pm4, GFX11_TT_CTRL, generation->control_on);
}

#define GFX8_COMMON                                                                                \
   .arm = arm_gfx8, .clock_gating = GFX8_RLC_PERFMON_CLK_CNTL,                                     \
   .sqg_events = SPI_SQG_TOP_AND_BOP_EVENTS, .resets_counters = true, .control = GFX8_TT_MODE,     \
   .tokens = GFX8_TOKENS_ALL_BUT_COUNTERS | GFX8_TOKENS_ALL_REGISTERS,                             \
   .write_pointer = GFX8_TT_WPTR, .status = GFX8_TT_STATUS, .busy = GFX8_STATUS_BUSY

#define GFX10_SQG                                                                                  \
   .sqg = GFX9_SPI_CONFIG_CNTL, .sqg_off = SPI_DEFAULT_PRIORITIES | SPI_PS_PACKER_PRIORITY,        \
   .sqg_events = SPI_SQG_TOP_AND_BOP_EVENTS, .resets_counters = true

#define GFX10_REGISTERS(gfx)                                                                       \
   .control = gfx##_TT_CTRL, .write_pointer = gfx##_TT_WPTR, .status = gfx##_TT_STATUS,            \
   .counter = gfx##_TT_DROPPED_CNTR, .busy = GFX10_STATUS_BUSY,                                    \
   .finish_done = GFX10_STATUS_FINISH_DONE

#define GFX10_CONTROL(bits)                                                                        \
   .control_off = GFX10_CTRL_HIWATER(5) | GFX10_CTRL_DRAW_EVENTS | (bits),                         \
   .control_on = GFX10_CTRL_HIWATER(5) | GFX10_CTRL_DRAW_EVENTS | (bits) | GFX10_CTRL_ON

static const struct sqtt_generation gfx8 = {
   GFX8_COMMON,
   .sqg = GFX8_SPI_CONFIG_CNTL,
   .control_on = GFX8_MODE_ALL_STAGES | GFX8_MODE_ON | GFX8_MODE_AUTOFLUSH,
   .mask = GFX8_MASK_STALLS | GFX8_MASK_ALL_SIMDS | GFX8_MASK_RANDOM_SEED,
   .counter = GFX8_TT_CNTR,
};

static const struct sqtt_generation gfx9 = {
   GFX8_COMMON,
   .sqg = GFX9_SPI_CONFIG_CNTL,
   .sqg_off = SPI_DEFAULT_PRIORITIES,
   .control_on = GFX8_MODE_ALL_STAGES | GFX8_MODE_ON | GFX8_MODE_AUTOFLUSH | GFX9_MODE_COUNT_IN_TC,
   .mask = GFX8_MASK_STALLS | GFX8_MASK_ALL_SIMDS,
   .counter = GFX9_TT_CNTR,
};

static const struct sqtt_generation gfx10 = {
   .arm = arm_gfx10,
   .clock_gating = GFX10_RLC_PERFMON_CLK_CNTL,
   GFX10_SQG,
   GFX10_REGISTERS(GFX10),
   GFX10_CONTROL(GFX10_CTRL_STALLS | GFX10_CTRL_UTIL_TIMER | GFX10_CTRL_RT_EVERY_4096),
   .mask = GFX10_MASK_ALL_STAGES,
   .tokens = GFX10_TOKENS_KEEP_REGISTERS | GFX10_TOKENS_DROP_COUNTERS,
};

/* The sense of the auto-flush bit is inverted on this generation. */
static const struct sqtt_generation gfx10_3 = {
   .arm = arm_gfx10,
   .clock_gating = GFX10_RLC_PERFMON_CLK_CNTL,
   GFX10_SQG,
   GFX10_REGISTERS(GFX10),
   GFX10_CONTROL(GFX10_CTRL_STALLS | GFX10_CTRL_UTIL_TIMER | GFX10_CTRL_RT_EVERY_4096 |
                 GFX10_3_CTRL_LOWATER(4) | GFX10_3_CTRL_AUTO_FLUSH),
   .mask = GFX10_MASK_ALL_STAGES,
   .tokens = GFX10_TOKENS_KEEP_REGISTERS | GFX10_TOKENS_DROP_COUNTERS | GFX10_3_TOKENS_BOP_EVENTS,
};

static const struct sqtt_generation gfx11 = {
   .arm = arm_gfx10,
   GFX10_SQG,
   GFX10_REGISTERS(GFX11),
   GFX10_CONTROL(GFX11_CTRL_STALLS | GFX11_CTRL_REG_AT_HIWATER | GFX10_CTRL_UTIL_TIMER |
                 GFX10_CTRL_RT_EVERY_4096),
   .mask = GFX11_MASK_ALL_STAGES,
   .tokens = GFX10_TOKENS_KEEP_REGISTERS | GFX10_3_TOKENS_BOP_EVENTS,
};

static const struct sqtt_generation gfx12 = {
   .arm = arm_gfx12,
   .sqg = GFX12_SPI_SQG_EVENT_CTL,
   .sqg_events = GFX12_SQG_TOP_AND_BOP_EVENTS,
   GFX10_REGISTERS(GFX11),
   GFX10_CONTROL(GFX11_CTRL_STALLS | GFX11_CTRL_REG_AT_HIWATER | GFX12_CTRL_UTIL_TIMER |
                 GFX10_3_CTRL_LOWATER(4)),
   .mask = GFX11_MASK_ALL_STAGES,
   .tokens = GFX10_TOKENS_KEEP_REGISTERS | GFX12_TOKENS_BOP_EVENTS |
             GFX12_TOKENS_DROP_BARRIER_WAITS | GFX12_TOKENS_DROP_CP_REGISTERS,
};

static const struct sqtt_generation *const generations[AMD_LEVEL_COUNT] = {
   [AMD_GFX8] = &gfx8,   [AMD_GFX9] = &gfx9,     [AMD_GFX10] = &gfx10, [AMD_GFX10_3] = &gfx10_3,
   [AMD_GFX11] = &gfx11, [AMD_GFX11_5] = &gfx11, [AMD_GFX12] = &gfx12,
};

/* The steps */

static const struct sqtt_generation *
generation_of(const struct pm4 *pm4)
{
   return generations[pm4->chip->level];
}

static void
inhibit_clock_gating(struct pm4 *pm4, bool inhibit)
{
   if (generation_of(pm4)->clock_gating)
      pm4_set_register(pm4, generation_of(pm4)->clock_gating, inhibit);
}

static void
enable_sqg_events(struct pm4 *pm4, bool enable)
{
   const struct sqtt_generation *generation = generation_of(pm4);
   pm4_set_register(pm4, generation->sqg,
                    generation->sqg_off | (enable ? generation->sqg_events : 0));
}

static void
reset_counters(struct pm4 *pm4)
{
   if (generation_of(pm4)->resets_counters)
      pm4_set_register(pm4, CP_PERFMON_CNTL, CP_PERFMON_DISABLE_AND_RESET);
}

static void
arm_engines(struct pm4 *pm4, const struct amd_sqtt_buffer *buffer)
{
   const struct sqtt_generation *generation = generation_of(pm4);
   const uint32_t tokens =
      generation->tokens |
      (amd_sqtt_has_instructions(pm4->chip, buffer) ? 0 : GFX10_TOKENS_DROP_INSTRUCTIONS);

   amd_foreach_live_engine(engine, pm4->chip) {
      const uint64_t slot = buffer->address + amd_sqtt_slot_offset(buffer->slot_size, engine);

      pm4_set_register(pm4, GRBM_GFX_INDEX, GRBM_ONE_ENGINE(engine));
      generation->arm(pm4, generation, slot / AMD_SQTT_PAGE, buffer->slot_size / AMD_SQTT_PAGE,
                      amd_traced_unit(pm4->chip, engine), tokens);
   }
   pm4_set_register(pm4, GRBM_GFX_INDEX, GRBM_ALL_ENGINES);
}

static void
trace_this_queue(struct pm4 *pm4, bool on)
{
   if (pm4->queue == AMD_QUEUE_COMPUTE)
      pm4_set_register(pm4, COMPUTE_THREAD_TRACE_ENABLE, on);
   else
      pm4_event(pm4, on ? PM4_EVENT_THREAD_TRACE_START : PM4_EVENT_THREAD_TRACE_STOP);
}

static void
flush_tokens(struct pm4 *pm4)
{
   pm4_event(pm4, PM4_EVENT_THREAD_TRACE_FINISH);
   if (pm4->chip->never_finishes)
      pm4_drain(pm4);
}

static void
stop_engines(struct pm4 *pm4, const struct amd_sqtt_buffer *buffer)
{
   const struct sqtt_generation *generation = generation_of(pm4);

   amd_foreach_live_engine(engine, pm4->chip) {
      const uint64_t record = buffer->address + engine * sizeof(struct sqtt_status);

      pm4_set_register(pm4, GRBM_GFX_INDEX, GRBM_ONE_ENGINE(engine));
      if (generation->finish_done && !pm4->chip->never_finishes)
         pm4_wait_register(pm4, generation->status, generation->finish_done, PM4_NOT_EQUAL);
      pm4_set_register(pm4, generation->control, generation->control_off);
      pm4_wait_register(pm4, generation->status, generation->busy, PM4_EQUAL);

      pm4_save_register(pm4, generation->write_pointer, record);
      pm4_save_register(pm4, generation->status, record + 4);
      pm4_save_register(pm4, generation->counter, record + 8);
   }
   pm4_set_register(pm4, GRBM_GFX_INDEX, GRBM_ALL_ENGINES);
}

void
amd_sqtt_start(struct pm4 *pm4, const struct amd_sqtt_buffer *buffer)
{
   pm4_drain(pm4);
   inhibit_clock_gating(pm4, true);
   enable_sqg_events(pm4, true);
   reset_counters(pm4);
   if (buffer->counters.layout)
      amd_spm_configure(pm4, &buffer->counters);
   arm_engines(pm4, buffer);
   trace_this_queue(pm4, true);
   if (buffer->counters.layout)
      amd_spm_start(pm4);
}

void
amd_sqtt_stop(struct pm4 *pm4, const struct amd_sqtt_buffer *buffer)
{
   pm4_drain(pm4);
   if (buffer->counters.layout)
      amd_spm_stop(pm4);
   trace_this_queue(pm4, false);
   flush_tokens(pm4);
   stop_engines(pm4, buffer);
   reset_counters(pm4);
   enable_sqg_events(pm4, false);
   inhibit_clock_gating(pm4, false);
}

void
amd_sqtt_disarm(struct pm4 *pm4)
{
   amd_foreach_live_engine(engine, pm4->chip) {
      pm4_set_register(pm4, GRBM_GFX_INDEX, GRBM_ONE_ENGINE(engine));
      pm4_set_register(pm4, generation_of(pm4)->control, generation_of(pm4)->control_off);
   }
   pm4_set_register(pm4, GRBM_GFX_INDEX, GRBM_ALL_ENGINES);
   reset_counters(pm4);
   enable_sqg_events(pm4, false);
   inhibit_clock_gating(pm4, false);
}

bool
amd_sqtt_read(const struct amd_chip *chip, const struct amd_sqtt_buffer *buffer, unsigned engine,
              struct amd_sqtt_stream *stream)
{
   const struct sqtt_status record = ((const struct sqtt_status *)buffer->data)[engine];
   const uint64_t offset = amd_sqtt_slot_offset(buffer->slot_size, engine);
   uint32_t units = record.write_pointer;

   /* On GFX11.0 alone, the pointer starts at the slot's address and not at zero. */
   if (chip->level == AMD_GFX11)
      units -= (buffer->address + offset) / WRITE_UNIT;
   units &= chip->level >= AMD_GFX10 ? GFX10_WPTR_OFFSET : GFX8_WPTR_OFFSET;

   if (units > buffer->slot_size / WRITE_UNIT)
      return false;

   /* From GFX10 the counter of dropped tokens can be set without any loss. */
   *stream = (struct amd_sqtt_stream){
      .engine = engine,
      .data = (const char *)buffer->data + offset,
      .size = units * WRITE_UNIT,
      .overflowed = chip->level >= AMD_GFX10
                       ? units + 1 >= buffer->slot_size / WRITE_UNIT
                       : units != record.counter || (record.status & GFX8_STATUS_FULL),
   };
   return true;
}
