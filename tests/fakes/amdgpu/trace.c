/* SPDX-License-Identifier: MIT */

/* The thread-trace hardware: its registers, and what reaches its engines. */
#include <unistd.h>

#include "fake.h"

#define SELECT_ENGINE 0x30800
#define COMPUTE_ENABLE 0xb878
#define COMPUTE_REGISTERS 0xb800
#define USER_DATA 0x30d08
#define UNIT 32

enum {
   EVENT_START = 0x33,
   EVENT_STOP = 0x34,
   EVENT_FINISH = 0x37
};

struct layout {
   uint32_t first, last; /* the block that each engine has for itself */
   uint32_t base, base_high, size, on_off, write_pointer, status, counter;
   uint32_t sqg, sqg_bits, gating, mask, token_mask;
};

/* clang-format off */
static const struct layout
   gfx8 = {0x30cc0, 0x30cf0, 0x30cc0, 0x30cdc, 0x30cc4, 0x30cd8, 0x30ce4, 0x30ce8, 0x8e40,
           0x9100, 3 << 24, 0x372fc, 0x30cc8, 0x30ccc},
   gfx9 = {0x30cc0, 0x30cf0, 0x30cc0, 0x30cdc, 0x30cc4, 0x30cd8, 0x30ce4, 0x30ce8, 0x30cf0,
           0x31100, 3 << 24, 0x372fc, 0x30cc8, 0x30ccc},
   gfx10 = {0x8d00, 0x8d3c, 0x8d00, 0, 0x8d04, 0x8d1c, 0x8d10, 0x8d20, 0x8d24,
            0x31100, 3 << 24, 0x37390, 0x8d14, 0x8d18},
   gfx11 = {0x367a0, 0x367e8, 0x367a0, 0, 0x367a4, 0x367b0, 0x367bc, 0x367d0, 0x367e8,
            0x31100, 3 << 24, 0, 0x367b4, 0x367b8},
   gfx12 = {0x36798, 0x367e8, 0x3679c, 0x367a0, 0x36798, 0x367b0, 0x367bc, 0x367d0, 0x367e8,
            0x31120, 3, 0, 0x367b4, 0x367b8};
/* clang-format on */

struct engine {
   uint32_t base, base_high, size;
   bool armed, finished;
   struct tokens tokens;
};

struct hardware {
   struct engine engines[MAX_ENGINES];
   unsigned selected; /* an engine, plus 1; or all */
   bool sqg_events, gating_inhibited, started;
   struct pipe started_from;
   struct owner owner; /* who last wrote to any of this */
};

#define hw ((struct hardware *)shared_state(1))

/* The reserved VMID keeps other processes' work out. */
#define foreach_tracing_engine(engine)                                                             \
   for (struct engine *engine = (tokens_read_clock(), hw->engines);                                \
        (engine) < hw->engines + chip->engines; (engine)++)                                        \
      if (hw->started && (engine)->armed && hw->owner.pid == getpid())

static const struct layout *
layout(void)
{
   return chip->gfx >= 120   ? &gfx12
          : chip->gfx >= 110 ? &gfx11
          : chip->gfx >= 100 ? &gfx10
          : chip->gfx >= 90  ? &gfx9
                             : &gfx8;
}

static uint64_t
address_of(const struct engine *engine)
{
   const uint64_t high = layout()->base_high ? engine->base_high : engine->size;
   return ((high & 0xf) << 32 | engine->base) << 12;
}

static uint64_t
size_of(const struct engine *engine)
{
   return (uint64_t)((layout()->base_high ? engine->size : engine->size >> 8) & 0x3fffff) << 12;
}

static unsigned
armed_count(void)
{
   unsigned count = 0;
   for (unsigned i = 0; i < chip->engines; i++)
      count += hw->engines[i].armed;
   return count;
}

bool
trace_is_armed(void)
{
   return armed_count() > 0;
}

bool
trace_is_started(void)
{
   return hw->started;
}

static struct engine *
selected_engine(void)
{
   if (!hw->selected)
      fail("a trace register is used while all engines are selected");
   if (hw->selected > chip->engines || (chip->dead_engines >> (hw->selected - 1) & 1))
      fail("engine %u is fused off", hw->selected - 1);
   return &hw->engines[hw->selected - 1];
}

void
trace_work(struct pipe from, uint32_t initiator, uint64_t groups, unsigned waves_per_group)
{
   unsigned engines_left = armed_count();

   groups /= has_quirk("half-the-waves") ? 2 : 1;
   foreach_tracing_engine(engine) {
      const uint64_t share = (groups + engines_left - 1) / engines_left;

      if (initiator)
         tokens_launch(&engine->tokens, from, initiator);
      tokens_waves(&engine->tokens, from, share * waves_per_group);
      if (engines_left == armed_count())
         counters_work(from, groups, tokens_cycles_of(share * waves_per_group),
                       tokens_tick(&engine->tokens));
      groups -= share;
      engines_left--;
   }
}

static void
switch_engine(struct engine *engine, bool on)
{
   if (on && engine->armed)
      fail("a start without a stop before it");
   if (on && (layout()->gating ? !hw->gating_inhibited : !kernel_is_profiling()))
      fail("the trace is armed while clocks are gated");
   if (on && (!kernel_is_profiling() || !kernel_has_vmid() || !hw->sqg_events))
      fail("the trace is armed without a profiling pstate, a VMID or SQG events");
   if (engine->armed && hw->owner.pid != getpid() && !owner_is_kept(hw->owner))
      fail("the trace was still armed when its process's buffers were freed");

   engine->armed = on;
   if (on) {
      /* From GFX10 a full buffer stops one unit short. */
      engine->tokens.data = gpu_memory(address_of(engine), size_of(engine));
      engine->tokens.capacity = size_of(engine) - (chip->gfx >= 100 ? UNIT : 0);
      engine->tokens.nibbles = 0;
      engine->finished = false;
      hw->owner = this_owner();
   }
   hw->started &= armed_count() > 0;
}

static void
switch_queue(bool on, struct pipe from)
{
   if (on &&
       (hw->started || armed_count() + __builtin_popcount(chip->dead_engines) != chip->engines))
      fail("a start that is not preceded by arming each live engine once");
   if (!on &&
       (!hw->started || hw->started_from.me != from.me || hw->started_from.pipe != from.pipe))
      fail("a stop without a start on its queue");
   counters_check_paused();

   hw->started = true;
   foreach_tracing_engine(engine)
      (on ? tokens_start : tokens_finish)(&engine->tokens);
   hw->started = on;
   hw->started_from = from;
}

static void
check_route(uint32_t reg, enum route route, bool on_graphics)
{
   const bool is_privileged = reg < 0xb000;

   if (is_privileged != (route == BY_COPY_TO_PERF) || route == BY_COPY_TO_REGISTER)
      fail("register 0x%x is written the wrong way", reg);
   if (chip->gfx >= 110 && on_graphics && reg >= layout()->first && reg <= layout()->last &&
       route != BY_SET_PACKET_UNFILTERED)
      fail("the write to 0x%x may be filtered out", reg);
}

static void
write_engine(uint32_t reg, uint32_t value)
{
   const struct layout *registers = layout();
   struct engine *engine = selected_engine();

   if (reg == registers->on_off)
      switch_engine(engine, value >> (chip->gfx >= 100 ? 0 : 21) & 3);
   else if (engine->armed)
      fail("a start without a stop before it");
   else if (reg == registers->base)
      engine->base = value;
   else if (reg == registers->base_high)
      engine->base_high = value;
   else if (reg == registers->size)
      engine->size = value;
   else if (reg == registers->mask)
      engine->tokens.traced_unit = chip->gfx >= 100 ? value >> 4 & 15 : value & 15;
   else if (reg == registers->token_mask)
      engine->tokens.token_mask = value;
}

void
trace_write(uint32_t reg, uint32_t value, enum route route, struct pipe from)
{
   const struct layout *registers = layout();
   const bool on_graphics = !from.me, is_user_data = reg == USER_DATA || reg == USER_DATA + 4;
   const bool is_engines = reg >= registers->first && reg <= registers->last;

   if (is_engines || reg == registers->sqg || reg == gfx8.gating || reg == gfx10.gating)
      check_route(reg, route, on_graphics);

   counters_write(reg, value, route, from);
   if (is_engines) {
      write_engine(reg, value);
   } else if (reg == SELECT_ENGINE) {
      hw->selected = value >> 31 ? 0 : 1 + (value >> 16 & 0xff);
   } else if (reg == registers->sqg) {
      hw->sqg_events = (value & registers->sqg_bits) == registers->sqg_bits;
   } else if (reg == gfx8.gating || reg == gfx10.gating) {
      if (reg != registers->gating)
         fail("0x%x is not this chip's clock-gating register", reg);
      hw->gating_inhibited = value & 1;
      hw->owner = armed_count() ? hw->owner : this_owner();
      if (!hw->gating_inhibited)
         trace_check_off("clock gating was restored");
   } else if (reg == COMPUTE_ENABLE && !on_graphics) {
      switch_queue(value & 1, from);
   } else if (is_user_data || reg - COMPUTE_REGISTERS < 0x200) {
      if (is_user_data && chip->gfx >= 100 && on_graphics && route != BY_SET_PACKET_UNFILTERED)
         fail("a marker may be filtered out");
      foreach_tracing_engine(engine)
         tokens_register(&engine->tokens, from, reg, value);
   }
}

uint32_t
trace_read(uint32_t reg)
{
   const struct layout *registers = layout();
   if (reg != registers->status && reg != registers->write_pointer && reg != registers->counter)
      return 0;

   const struct engine *engine = selected_engine();
   const uint32_t wanted = engine->tokens.nibbles / 2 / UNIT, room = engine->tokens.capacity / UNIT;
   const uint32_t written = wanted < room ? wanted : room;

   if (reg == registers->status && chip->gfx >= 100)
      return engine->armed << 25 | engine->finished << (hw->started_from.me ? 16 : 12);
   if (reg == registers->status)
      return engine->armed << 30 | (uint32_t)(wanted > written) << 31;
   if (reg == registers->counter)
      return chip->gfx >= 100 ? 7 : wanted; /* dropped tokens need not mean a loss */

   const uint32_t offset = has_quirk("wild-pointer") ? size_of(engine) / 32 + 1 : written;
   const uint32_t origin = chip->gfx == 110 ? address_of(engine) / 32 : 0;
   return ((origin + offset) & 0x1fffffff) | (uint32_t)has_quirk("pointer-flags") << 31;
}

void
trace_event(unsigned type, struct pipe from)
{
   counters_event(type, from);
   foreach_tracing_engine(engine)
      tokens_event(&engine->tokens, from, type);

   if (type == EVENT_START || type == EVENT_STOP) {
      if (from.me)
         fail("a compute queue has no start or stop event");
      switch_queue(type == EVENT_START, from);
   }

   for (unsigned i = 0; type == EVENT_FINISH && i < chip->engines; i++)
      hw->engines[i].finished = hw->engines[i].armed && !chip->loses_finish_done;
}

void
trace_check_resident(void)
{
   counters_check_resident();
   for (unsigned i = 0; i < chip->engines; i++) {
      if (hw->engines[i].armed && hw->owner.pid == getpid())
         gpu_memory(address_of(&hw->engines[i]), size_of(&hw->engines[i]));
   }
}

void
trace_check_unmap(uint64_t address, uint64_t size)
{
   counters_check_unmap(address, size);
   for (unsigned i = 0; i < chip->engines; i++) {
      if (address_of(&hw->engines[i]) - address < size && hw->owner.pid == getpid())
         trace_check_off("its buffer was unmapped");
   }
}

void
trace_check_off(const char *when)
{
   if (armed_count() && (hw->owner.pid == getpid() || !owner_is_alive(hw->owner)))
      fail("the trace was still armed when %s", when);
   counters_check_off(when);
}

void
trace_check_exit(void)
{
   if (hw->owner.pid && hw->owner.pid != getpid() && owner_is_alive(hw->owner))
      return;

   trace_check_off("the process ended");
   if (hw->gating_inhibited)
      fail("clock gating was still inhibited when the process ended");
   if (hw->selected)
      fail("one engine was still selected when the process ended");
}
