/* SPDX-License-Identifier: MIT */
#include "analysis/distribution.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "tool.h"

#define MAX_BINS 4096u
#define MAX_HALVINGS 7
#define POOL_BINS (1u << 20) /* an array may have room for twice its bins */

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
   struct bin *bins = distribution->bins.items;
   uint32_t kept = 0;

   /* Bits above the largest value tell nothing apart. */
   distribution->dropped_bits =
      MAX2(distribution->dropped_bits, (unsigned)__builtin_clzll(distribution->max | 2)) + 1;

   gt_array_foreach(bin, &distribution->bins) {
      const uint64_t low = bin->low & ~open_bits(distribution, bin->low);

      if (kept && bins[kept - 1].low == low)
         bins[kept - 1].count += bin->count;
      else
         bins[kept++] = (struct bin){low, bin->count};
   }
   distribution->bins.count = kept;
}

static void
fit(struct distribution *distribution, struct bin_pool *pool)
{
   if (distribution->bins.count <= MAX_BINS >> pool->halvings || kept_bits(distribution) == 1)
      return;

   pool->bin_count -= distribution->bins.count;
   while (distribution->bins.count > MAX_BINS >> pool->halvings && kept_bits(distribution) > 1)
      drop_a_bit(distribution);
   pool->bin_count += distribution->bins.count;

   distribution->bins.capacity = distribution->bins.count;
   distribution->bins.items =
      reallocarray(distribution->bins.items, distribution->bins.count, sizeof(struct bin));
   need_memory(distribution->bins.items);
}

static uint32_t
bins_below(const struct distribution *distribution, uint64_t value)
{
   uint32_t low = 0, high = distribution->bins.count;

   while (low < high) {
      const uint32_t middle = low + (high - low) / 2;
      if (distribution->bins.items[middle].low < value)
         low = middle + 1;
      else
         high = middle;
   }
   return low;
}

static void
add_to_bin(struct distribution *distribution, struct bin_pool *pool, uint64_t value, uint64_t times)
{
   const uint64_t low = value & ~open_bits(distribution, value);
   const uint32_t place = bins_below(distribution, low), count = distribution->bins.count;
   if (place < count && distribution->bins.items[place].low == low) {
      distribution->bins.items[place].count += times;
      return;
   }

   need_memory(gt_array_push(&distribution->bins, (struct bin){0}));
   struct bin *bin = &distribution->bins.items[place];
   memmove(bin + 1, bin, (count - place) * sizeof(*bin));
   *bin = (struct bin){low, times};

   pool->bin_count++;
   fit(distribution, pool);
   while (pool->bin_count > POOL_BINS && pool->halvings < MAX_HALVINGS) {
      pool->halvings++;
      gt_array_foreach(member, &pool->members)
         fit(*member, pool);
   }
}

static uint64_t
middle_of(const struct distribution *distribution, const struct bin *bin)
{
   const uint64_t middle = bin->low + open_bits(distribution, bin->low) / 2;
   return CLAMP(middle, distribution->min, distribution->max);
}

static void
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
   gt_array_foreach(bin, &more->bins)
      add_to_bin(distribution, pool, bin->low + open_bits(more, bin->low) / 2, bin->count);
}

/* The value that has `rank` others before it. */
static uint64_t
value_of_rank(const struct distribution *distribution, uint64_t rank)
{
   assert(rank < distribution->count);

   const struct bin *bin = distribution->bins.items;

   for (; rank >= bin->count; bin++)
      rank -= bin->count;
   return middle_of(distribution, bin);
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
   const struct bin *bin = gt_array_last(&distribution->bins) + 1;
   double sum = 0;

   for (uint64_t left = wanted; left; left -= MIN2(left, bin->count)) {
      bin--;
      sum += (double)MIN2(left, bin->count) * (double)middle_of(distribution, bin);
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
      gt_array_finish(&(*member)->bins);
      **member = (struct distribution){0};
   }
   gt_array_finish(&pool->members);
   *pool = (struct bin_pool){0};
}
