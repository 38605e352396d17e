/* SPDX-License-Identifier: MIT */

/*
 * The thread-trace hardware. While it is on, an engine writes 32 bytes for its
 * start and 32 for each draw or dispatch. They are not tokens: dword i of
 * engine e holds 0x5e000000 + (e << 20) + i.
 */
#include "fake.h"

#define SELECT_ENGINE 0x30800
#define COMPUTE_ENABLE 0xb878
#define BROADCAST (-1)

enum {
   EVENT_START = 0x33,
   EVENT_STOP = 0x34,
   EVENT_FINISH = 0x37
};

struct layout {
   uint32_t first, last; /* the block that each engine has for itself */
   uint32_t base, base_high, size, on_off, write_pointer, status, counter;
   uint32_t sqg, sqg_bits, gating;
};

/* clang-format off */
static const struct layout
   gfx8 = {0x30cc0, 0x30cf0, 0x30cc0, 0x30cdc, 0x30cc4, 0x30cd8, 0x30ce4, 0x30ce8, 0x8e40,
           0x9100, 3 << 24, 0x372fc},
   gfx9 = {0x30cc0, 0x30cf0, 0x30cc0, 0x30cdc, 0x30cc4, 0x30cd8, 0x30ce4, 0x30ce8, 0x30cf0,
           0x31100, 3 << 24, 0x372fc},
   gfx10 = {0x8d00, 0x8d3c, 0x8d00, 0, 0x8d04, 0x8d1c, 0x8d10, 0x8d20, 0x8d24,
            0x31100, 3 << 24, 0x37390},
   gfx11 = {0x367a0, 0x367e8, 0x367a0, 0, 0x367a4, 0x367b0, 0x367bc, 0x367d0, 0x367e8,
            0x31100, 3 << 24, 0},
   gfx12 = {0x36798, 0x367e8, 0x3679c, 0x367a0, 0x36798, 0x367b0, 0x367bc, 0x367d0, 0x367e8,
            0x31120, 3, 0};
/* clang-format on */

static struct engine {
   uint32_t base, base_high, size;
   bool armed, finished;
   uint32_t written, wanted; /* in 32 bytes */
} engines[MAX_ENGINES];

static int selected = BROADCAST;
static bool sqg_events, gating_inhibited, started, started_on_graphics;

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
      count += engines[i].armed;
   return count;
}

static struct engine *
selected_engine(void)
{
   if (selected == BROADCAST)
      fail("a trace register is used while all engines are selected");
   if ((unsigned)selected >= chip->engines || (chip->dead_engines >> selected & 1))
      fail("engine %d is fused off", selected);
   return &engines[selected];
}

void
trace_work(void)
{
   for (unsigned i = 0; started && i < chip->engines; i++) {
      struct engine *engine = &engines[i];

      /* From GFX10 a full buffer stops one unit short. */
      engine->wanted += engine->armed;
      if (!engine->armed || engine->written + (chip->gfx >= 100) >= size_of(engine) / 32)
         continue;

      uint32_t *unit = gpu_memory(address_of(engine) + engine->written * 32ull, 32);
      for (unsigned word = 0; word < 8; word++)
         unit[word] = 0x5e000000 + (i << 20) + engine->written * 8 + word;
      engine->written++;
   }
}

static void
switch_engine(struct engine *engine, bool on)
{
   if (on && engine->armed)
      fail("a start without a stop before it");
   if (on && (layout()->gating ? !gating_inhibited : !kernel_is_profiling()))
      fail("the trace is armed while clocks are gated");
   if (on && (!kernel_is_profiling() || !kernel_has_vmid() || !sqg_events))
      fail("the trace is armed without a profiling pstate, a VMID or SQG events");

   engine->armed = on;
   if (on) {
      gpu_memory(address_of(engine), size_of(engine));
      engine->finished = false;
      engine->written = engine->wanted = 0;
   }
   started &= armed_count() > 0;
}

static void
switch_queue(bool on, bool on_graphics)
{
   if (on && (started || armed_count() + __builtin_popcount(chip->dead_engines) != chip->engines))
      fail("a start that is not preceded by arming each live engine once");
   if (!on && (!started || started_on_graphics != on_graphics))
      fail("a stop without a start on its queue");

   started = on;
   started_on_graphics = on_graphics;
   trace_work();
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
}

void
trace_write(uint32_t reg, uint32_t value, enum route route, bool on_graphics)
{
   const struct layout *registers = layout();
   const bool is_engines = reg >= registers->first && reg <= registers->last;

   if (is_engines || reg == registers->sqg || reg == gfx8.gating || reg == gfx10.gating)
      check_route(reg, route, on_graphics);

   if (is_engines) {
      write_engine(reg, value);
   } else if (reg == SELECT_ENGINE) {
      selected = value >> 31 ? BROADCAST : (int)(value >> 16 & 0xff);
   } else if (reg == registers->sqg) {
      sqg_events = (value & registers->sqg_bits) == registers->sqg_bits;
   } else if (reg == gfx8.gating || reg == gfx10.gating) {
      if (reg != registers->gating)
         fail("0x%x is not this chip's clock-gating register", reg);
      gating_inhibited = value & 1;
      if (!gating_inhibited)
         trace_check_off("clock gating was restored");
   } else if (reg == COMPUTE_ENABLE && !on_graphics) {
      switch_queue(value & 1, false);
   }
}

uint32_t
trace_read(uint32_t reg)
{
   const struct layout *registers = layout();
   if (reg != registers->status && reg != registers->write_pointer && reg != registers->counter)
      return 0;

   const struct engine *engine = selected_engine();
   if (reg == registers->status && chip->gfx >= 100)
      return engine->armed << 25 | engine->finished << (started_on_graphics ? 12 : 16);
   if (reg == registers->status)
      return engine->armed << 30 | (uint32_t)(engine->wanted > engine->written) << 31;
   if (reg == registers->counter)
      return chip->gfx >= 100 ? 7 : engine->wanted; /* dropped tokens need not mean a loss */

   const uint32_t offset = has_quirk("wild-pointer") ? size_of(engine) / 32 + 1 : engine->written;
   const uint32_t origin = chip->gfx == 110 ? address_of(engine) / 32 : 0;
   return ((origin + offset) & 0x1fffffff) | (uint32_t)has_quirk("pointer-flags") << 31;
}

void
trace_event(unsigned type, bool on_graphics)
{
   if (type == EVENT_START || type == EVENT_STOP) {
      if (!on_graphics)
         fail("a compute queue has no start or stop event");
      switch_queue(type == EVENT_START, true);
   }

   for (unsigned i = 0; type == EVENT_FINISH && i < chip->engines; i++)
      engines[i].finished = engines[i].armed && !chip->loses_finish_done;
}

void
trace_check_resident(void)
{
   for (unsigned i = 0; i < chip->engines; i++) {
      if (engines[i].armed)
         gpu_memory(address_of(&engines[i]), size_of(&engines[i]));
   }
}

void
trace_check_unmap(uint64_t address, uint64_t size)
{
   for (unsigned i = 0; i < chip->engines; i++) {
      if (address_of(&engines[i]) - address < size)
         trace_check_off("its buffer was unmapped");
   }
}

void
trace_check_off(const char *when)
{
   if (armed_count())
      fail("the trace was still armed when %s", when);
}

void
trace_check_exit(void)
{
   trace_check_off("the process ended");
   if (gating_inhibited)
      fail("clock gating was still inhibited when the process ended");
   if (selected != BROADCAST)
      fail("one engine was still selected when the process ended");
}
