/* SPDX-License-Identifier: MIT */

/*
 * The tokens that an engine writes. GFX8 and GFX9 have words of 16 bits, and
 * later chips a stream of nibbles; the low bits of a token say what it is.
 */
#include "fake.h"

#define WAVES_AT_ONCE 32
#define CYCLES_PER_WAVE_TOKEN 4 /* GFX9 counts in fours, and later chips are made to agree */
#define QUIET_CYCLES 20000
#define DROPS_VALU (1u << 2)

static uint64_t moment; /* in ticks */

void
tokens_read_clock(void)
{
   moment = chip_counter();
}

static bool
is_rdna(void)
{
   return chip->gfx >= 100;
}

static void
put(struct tokens *out, unsigned bits, uint64_t token)
{
   for (unsigned done = 0; done < bits; done += 4, out->nibbles++) {
      const uint8_t nibble = token >> done & 15;

      if (out->nibbles / 2 < out->capacity)
         out->data[out->nibbles / 2] =
            out->nibbles % 2 ? out->data[out->nibbles / 2] | nibble << 4 : nibble;
   }
}

static void
put_timestamp(struct tokens *out, bool is_real_time, uint64_t value)
{
   if (chip->gfx >= 120)
      put(out, 64, 0x01 | is_real_time << 7 | value << 12);
   else if (chip->gfx >= 110)
      put(out, 48, 0x01 | is_real_time << 9 | value << 12);
   else
      put(out, 64, 0x01 | (is_real_time ? 2 : 1) << 14 | value << 16);
}

static uint64_t
cycles_at(const struct tokens *out, uint64_t ticks)
{
   return (ticks - out->first_tick) * chip->shader_mhz * 1000 / chip->counter_khz & ~3ull;
}

/* Brings the stream's clock up to the real one. */
static void
tell_time(struct tokens *out)
{
   const uint64_t now = cycles_at(out, moment);

   if (is_rdna()) {
      put_timestamp(out, false, now - out->cycles);
      put_timestamp(out, true, moment);
   } else {
      put(out, 16, 1 << 13); /* the time is reset */
      put(out, 64, 0x1 | (now + (1ull << 32)) << 16);
   }
   out->cycles = now;
}

static void
tell_time_after_a_pause(struct tokens *out)
{
   if (cycles_at(out, moment) > out->cycles + QUIET_CYCLES)
      tell_time(out);
}

void
tokens_start(struct tokens *out)
{
   out->first_tick = moment;
   out->cycles = out->nibbles = 0;

   const unsigned version = chip->gfx >= 120 ? 4 : chip->gfx >= 110 ? 3 : chip->gfx == 103 ? 2 : 1;
   if (is_rdna()) {
      put(out, 64, 0x11 | version << 7 | out->traced_unit << 15);
      tell_time(out);
   } else {
      put(out, 64, 0x1 | 1ull << (32 + 16));
   }
}

void
tokens_finish(struct tokens *out)
{
   while (out->nibbles % 64)
      put(out, 4, 0);
}

void
tokens_register(struct tokens *out, struct pipe from, uint32_t reg, uint32_t value)
{
   const bool is_compute = reg >= 0xb800 && reg < 0xba00;
   const uint64_t index = is_compute ? (reg - 0xb800) / 4 : reg / 4;

   tell_time_after_a_pause(out);
   if (is_rdna())
      put(out, 64,
          0x9 | from.pipe << 7 | from.me << 9 | is_compute << 15 | index << 16 |
             (uint64_t)value << 32);
   else if (is_compute)
      put(out, 48, 0x5 | from.pipe << 5 | from.me << 7 | index << 9 | (uint64_t)value << 16);
   else
      put(out, 64, 0x2 | from.pipe << 5 | from.me << 7 | index << 16 | (uint64_t)value << 32);
}

void
tokens_event(struct tokens *out, struct pipe from, unsigned type)
{
   if (is_rdna())
      put(out, 24, 0x61 | type << 18);
   else
      put(out, 16, (from.me ? 0x8 : 0x7) | type << 10);
}

void
tokens_launch(struct tokens *out, struct pipe from, uint32_t initiator)
{
   tell_time_after_a_pause(out);
   if (is_rdna())
      put(out, 64, 0x71 | from.pipe << 14 | from.me << 16 | 2 << 18 | (uint64_t)initiator << 20);
   else
      tokens_register(out, from, 0xb800, initiator);
}

/* The nth of the waves that run together. They all run on the traced unit. */
static void
put_wave(struct tokens *out, struct pipe from, unsigned n, bool starts)
{
   const unsigned slot = n / 4, simd = n % 4, unit = out->traced_unit;
   const unsigned queue = from.me ? 4 + from.pipe : 0;
   const bool wide = chip->gfx >= 120;

   out->cycles += CYCLES_PER_WAVE_TOKEN;
   if (!is_rdna()) {
      const uint32_t place = 1 << 4 | unit << 6 | slot << 10 | simd << 14;
      put(out, starts ? 32 : 16,
          starts ? 0x3 | place | (from.me ? from.pipe : 16) << 16 : 0x6 | place);
      return;
   }

   put(out, 8, 0x8); /* four cycles */
   if (starts)
      put(out, 32,
          0x0c | simd << 8 | unit << 10 | slot << (wide ? 15 : 13) | queue << (wide ? 20 : 21));
   else
      put(out, 20, 0x15 | simd << 9 | unit << 11 | slot << 15);
}

/* One vector instruction. From GFX10 only one SIMD reports any. */
static void
put_instruction(struct tokens *out, unsigned n)
{
   if (!is_rdna())
      put(out, 16, 0xa | n / 4 << 5 | n % 4 << 9 | 5 << 11);
   else if (n % 4 == 0 && !(out->token_mask & DROPS_VALU))
      put(out, 12, 0x3 | n / 4 << 7);
}

void
tokens_waves(struct tokens *out, struct pipe from, uint64_t count)
{
   tell_time_after_a_pause(out);
   for (unsigned now; count; count -= now) {
      now = count < WAVES_AT_ONCE ? count : WAVES_AT_ONCE;

      for (unsigned n = 0; n < now; n++)
         put_wave(out, from, n, true);
      for (unsigned n = 0; n < now; n++)
         put_instruction(out, n);
      for (unsigned n = 0; n < now; n++)
         put_wave(out, from, n, false);
   }
}

uint64_t
tokens_cycles_of(uint64_t waves)
{
   return 2 * waves * CYCLES_PER_WAVE_TOKEN;
}

uint64_t
tokens_tick(const struct tokens *out)
{
   return out->first_tick + out->cycles * chip->counter_khz / 1000 / chip->shader_mhz;
}
