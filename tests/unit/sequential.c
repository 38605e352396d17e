/* SPDX-License-Identifier: MIT */
#include "analysis/sequential.h"

#include <math.h>
#include <stdbool.h>

#include "unit.h"
#include "util/macros.h"

#define TRIALS 2000
#define LOOKS 200

static double
random_normal(void)
{
   const double uniform = (random_below(1u << 30) + 1.0) / (1u << 30);
   return sqrt(-2 * log(uniform)) * cos(2 * M_PI * random_below(1u << 30) / (1u << 30));
}

/* A steady machine with two speeds: the difference between two runs. */
static double
random_step(void)
{
   const int first = random_below(3) == 0, second = random_below(3) == 0;
   return 0.7 * (second - first) + 0.01 * random_normal();
}

static unsigned
count_misses(double (*draw)(void), unsigned first_look, double risk)
{
   unsigned misses = 0;

   for (unsigned trial = 0; trial < TRIALS; trial++) {
      struct moments values = {0};
      bool has_missed = false;

      while (values.count < LOOKS && !has_missed) {
         moments_add(&values, draw());

         const struct sequential_interval interval = sequential_mean(&values, risk);
         has_missed = values.count >= first_look && fabs(interval.middle) > interval.radius;
      }
      misses += has_missed;
   }
   return misses;
}

/* Student's interval, looked at as often, would miss in about half of the trials. */
TEST(keeps_its_promise_however_often_it_is_looked_at)
{
   assert_in_range(count_misses(random_normal, 1, 0.05), TRIALS / 100, TRIALS / 20);
   assert_in_range(count_misses(random_step, 6, 0.01), 0, TRIALS / 100);
}

/* At its edge, the paper's test martingale for that t statistic is 1 / risk. */
TEST(ends_where_the_evidence_reaches_the_risk)
{
   struct moments first = {0}, second = {0};

   for (unsigned i = 0; i < 12; i++) {
      moments_add(&first, i % 3);
      moments_add(&second, 5 + i % 2);
   }

   const struct sequential_interval interval = sequential_difference(&first, &second, 0.001);
   const double freedom = 22, weight = 6, shrinkage = 0.02 / (0.02 + weight);
   const double t = interval.radius / sqrt((8.0 + 3.0) / freedom / weight);
   const double evidence =
      sqrt(shrinkage) *
      pow((1 + t * t / freedom) / (1 + shrinkage * t * t / freedom), (freedom + 1) / 2);

   assert_float_equal(interval.middle, 4.5, 1e-6);
   assert_float_equal(evidence, 1000, 1e-2);
}

/* Only the signs matter, so fair coins stand for every distribution. */
TEST(the_median_keeps_its_promise_too)
{
   unsigned misses = 0;

   for (unsigned trial = 0; trial < TRIALS; trial++) {
      bool has_missed = false;

      for (uint32_t count = 1, below = 0; count <= LOOKS; count++) {
         below += random_below(2);
         has_missed |= MIN2(below, count - below) < sequential_median_rank(count, 0.05);
      }
      misses += has_missed;
   }
   assert_in_range(misses, TRIALS / 100, TRIALS / 20);
}

TEST(says_nothing_of_too_few_values)
{
   struct moments values = {0};

   for (unsigned i = 0; i < 3; i++) {
      assert_true(isinf(sequential_mean(&values, 0.001).radius));
      moments_add(&values, 1);
   }
   assert_int_equal(sequential_median_rank(12, 0.001), 0);
   assert_int_equal(sequential_median_rank(13, 0.001), 1);
   assert_int_equal(sequential_count_for(0, 1, 0.001, 2), SEQUENTIAL_MAX_COUNT);
}

int
main(void)
{
   const struct CMUnitTest tests[] = {
      cmocka_unit_test(keeps_its_promise_however_often_it_is_looked_at),
      cmocka_unit_test(ends_where_the_evidence_reaches_the_risk),
      cmocka_unit_test(the_median_keeps_its_promise_too),
      cmocka_unit_test(says_nothing_of_too_few_values),
   };
   return cmocka_run_group_tests(tests, NULL, NULL);
}
