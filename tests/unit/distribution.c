/* SPDX-License-Identifier: MIT */
#include "analysis/distribution.h"

#include <math.h>

#include "unit.h"

static int
compare(const void *left, const void *right)
{
   const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
   return (a > b) - (a < b);
}

/* Enough members to exhaust the pool, with values of every magnitude. */
TEST(quantiles_keep_within_the_stated_error)
{
   enum {
      MEMBERS = 700,
      VALUES = 2000
   };
   static struct distribution members[MEMBERS];
   static uint64_t values[MEMBERS][VALUES];
   struct bin_pool pool = {0};

   for (unsigned i = 0; i < MEMBERS; i++) {
      for (unsigned j = 0; j < VALUES; j++) {
         const uint64_t bits = (uint64_t)random_below(UINT32_MAX) << 32 | random_below(UINT32_MAX);
         values[i][j] = bits >> (i % 50 + random_below(14));
         distribution_add(&members[i], &pool, values[i][j]);
      }
   }
   assert_true(pool.halvings > 0 && pool.bin_count <= 1u << 20);

   for (unsigned i = 0; i < MEMBERS; i++) {
      const double error = distribution_error(&members[i]);

      qsort(values[i], VALUES, sizeof(uint64_t), compare);
      assert_true(error < 0.02);
      for (unsigned percent = 1; percent <= 100; percent++) {
         const uint64_t truth = values[i][VALUES / 100 * percent - 1];
         const uint64_t found = distribution_percentile(&members[i], percent);
         assert_true(fabs((double)found - (double)truth) <= error * (double)truth);
      }
   }
   bin_pool_finish(&pool);
}

int
main(void)
{
   const struct CMUnitTest tests[] = {cmocka_unit_test(quantiles_keep_within_the_stated_error)};
   return cmocka_run_group_tests(tests, NULL, NULL);
}
