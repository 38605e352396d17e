/* SPDX-License-Identifier: MIT */
#include "analysis/distribution.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "tool.h"

#define MAX_BINS 4096u
#define MAX_HALVINGS 7
#define POOL_BINS (1u << 20)

struct bin {
   uint64_t low, count;
};

/* Does for times below four seconds. */
struct narrow_bin {
   uint32_t low, count;
};

static size_t
bin_size(const struct distribution *distribution)
{
   return distribution->is_wide ? sizeof(struct bin) : sizeof(struct narrow_bin);
}

static struct bin
bin_at(const struct distribution *distribution, uint32_t place)
{
   if (distribution->is_wide)
      return ((const struct bin *)distribution->bins)[place];

   const struct narrow_bin bin = ((const struct narrow_bin *)distribution->bins)[place];
   return (struct bin){bin.low, bin.count};
}

static void
set_bin(struct distribution *distribution, uint32_t place, struct bin bin)
{
   if (distribution->is_wide)
      ((struct bin *)distribution->bins)[place] = bin;
   else
      ((struct narrow_bin *)distribution->bins)[place] = (struct narrow_bin){bin.low, bin.count};
}

static void
set_room(struct distribution *distribution, uint32_t room)
{
   distribution->bin_room = room;
   distribution->bins = reallocarray(distribution->bins, room, bin_size(distribution));
   need_memory(distribution->bins);
}

static GT_COLD void
widen_bins(struct distribution *distribution)
{
   const struct distribution narrow = *distribution;

   distribution->is_wide = true;
   distribution->bins = NULL;
   set_room(distribution, narrow.bin_count + 1);
   for (uint32_t i = 0; i < narrow.bin_count; i++)
      set_bin(distribution, i, bin_at(&narrow, i));
   free(narrow.bins);
}

static unsigned
kept_bits(const struct distribution *distribution)
{
   return 64 - distribution->dropped_bits;
}

/* The bits that this value's bin leaves open. */
static uint64_t
open_bits(const struct distribution *distribution, uint64_t value)
{
   const unsigned width = 64 - __builtin_clzll(value | 1), kept = kept_bits(distribution);
   return width > kept ? (1ull << (width - kept)) - 1 : 0;
}

static void
drop_a_bit(struct distribution *distribution)
{
   uint32_t kept = 0;

   /* Bits above the largest value tell nothing apart. */
   distribution->dropped_bits =
      MAX2(distribution->dropped_bits, (unsigned)__builtin_clzll(distribution->max | 2)) + 1;

   for (uint32_t i = 0; i < distribution->bin_count; i++) {
      struct bin bin = bin_at(distribution, i);

      bin.low &= ~open_bits(distribution, bin.low);
      if (kept && bin_at(distribution, kept - 1).low == bin.low)
         bin.count += bin_at(distribution, --kept).count;
      set_bin(distribution, kept++, bin);
   }
   distribution->bin_count = kept;
}

static void
fit(struct distribution *distribution, struct bin_pool *pool)
{
   if (distribution->bin_count <= MAX_BINS >> pool->halvings || kept_bits(distribution) == 1)
      return;

   pool->bin_count -= distribution->bin_count;
   while (distribution->bin_count > MAX_BINS >> pool->halvings && kept_bits(distribution) > 1)
      drop_a_bit(distribution);
   pool->bin_count += distribution->bin_count;
   set_room(distribution, distribution->bin_count);
}

/* With no branch on the values, which a processor could not predict. */
static uint32_t
bins_below(const struct distribution *distribution, uint64_t value)
{
   uint32_t low = 0, count = distribution->bin_count;

   for (; count > 1; count -= count / 2) {
      const uint32_t middle = low + count / 2;
      low = bin_at(distribution, middle).low < value ? middle : low;
   }
   return low + (count && bin_at(distribution, low).low < value);
}

static __attribute__((noinline)) void
insert_bin(struct distribution *distribution, struct bin_pool *pool, uint32_t place, struct bin bin)
{
   const uint32_t count = distribution->bin_count++;
   const size_t size = bin_size(distribution);

   if (count == distribution->bin_room)
      set_room(distribution, count + count / 8 + 2);

   char *at = (char *)distribution->bins + place * size;
   memmove(at + size, at, (count - place) * size);
   set_bin(distribution, place, bin);

   pool->bin_count++;
   fit(distribution, pool);
   while (pool->bin_count > POOL_BINS && pool->halvings < MAX_HALVINGS) {
      pool->halvings++;
      gt_array_foreach(member, &pool->members)
         fit(*member, pool);
   }
}

static GT_INLINE void
add_to_bin(struct distribution *distribution, struct bin_pool *pool, uint64_t value, uint64_t times)
{
   const uint64_t low = value & ~open_bits(distribution, value);
   const uint32_t place = bins_below(distribution, low);

   if (place < distribution->bin_count && bin_at(distribution, place).low == low)
      set_bin(distribution, place, (struct bin){low, bin_at(distribution, place).count + times});
   else
      insert_bin(distribution, pool, place, (struct bin){low, times});
}

static uint64_t
middle_of(const struct distribution *distribution, struct bin bin)
{
   const uint64_t middle = bin.low + open_bits(distribution, bin.low) / 2;
   return CLAMP(middle, distribution->min, distribution->max);
}

static GT_INLINE void
add_totals(struct distribution *distribution, struct bin_pool *pool,
           const struct distribution *more)
{
   if (!distribution->count) {
      need_memory(gt_array_push(&pool->members, distribution));
      distribution->min = more->min;
   }
   distribution->count += more->count;
   distribution->total = add_counts(distribution->total, more->total);
   distribution->min = MIN2(distribution->min, more->min);
   distribution->max = MAX2(distribution->max, more->max);
   if (unlikely((distribution->max | distribution->count) > UINT32_MAX) && !distribution->is_wide)
      widen_bins(distribution);
}

void
distribution_add(struct distribution *distribution, struct bin_pool *pool, uint64_t value)
{
   add_totals(distribution, pool, &(struct distribution){1, value, value, value});
   add_to_bin(distribution, pool, value, 1);
}

void
distribution_merge(struct distribution *distribution, struct bin_pool *pool,
                   const struct distribution *more)
{
   if (!more->count)
      return;

   if (!distribution->count)
      distribution->dropped_bits = more->dropped_bits;
   add_totals(distribution, pool, more);
   for (uint32_t i = 0; i < more->bin_count; i++) {
      const struct bin bin = bin_at(more, i);
      add_to_bin(distribution, pool, bin.low + open_bits(more, bin.low) / 2, bin.count);
   }
}

/* The value that has `rank` others before it. */
static uint64_t
value_of_rank(const struct distribution *distribution, uint64_t rank)
{
   assert(rank < distribution->count);

   uint32_t place = 0;

   for (; rank >= bin_at(distribution, place).count; place++)
      rank -= bin_at(distribution, place).count;
   return middle_of(distribution, bin_at(distribution, place));
}

uint64_t
distribution_mean(const struct distribution *distribution)
{
   assert(distribution->count);

   return distribution->total / distribution->count;
}

uint64_t
distribution_median(const struct distribution *distribution)
{
   const uint64_t below = value_of_rank(distribution, (distribution->count - 1) / 2);
   return below + (value_of_rank(distribution, distribution->count / 2) - below) / 2;
}

uint64_t
distribution_percentile(const struct distribution *distribution, unsigned percent)
{
   assert(percent >= 1 && percent <= 100);

   return value_of_rank(distribution, DIV_ROUND_UP(distribution->count * percent, 100) - 1);
}

uint64_t
distribution_tail_mean(const struct distribution *distribution, unsigned one_in)
{
   assert(distribution->count);

   const uint64_t wanted = MAX2(distribution->count / one_in, 1);
   uint32_t place = distribution->bin_count;
   double sum = 0;

   for (uint64_t left = wanted; left;) {
      const struct bin bin = bin_at(distribution, --place);
      const uint64_t taken = MIN2(left, bin.count);

      sum += (double)taken * (double)middle_of(distribution, bin);
      left -= taken;
   }
   return to_count(sum / (double)wanted);
}

double
distribution_error(const struct distribution *distribution)
{
   return distribution->dropped_bits ? ldexp(1, -(int)kept_bits(distribution)) : 0;
}

void
bin_pool_finish(struct bin_pool *pool)
{
   gt_array_foreach(member, &pool->members) {
      free((*member)->bins);
      **member = (struct distribution){0};
   }
   gt_array_finish(&pool->members);
   *pool = (struct bin_pool){0};
}
