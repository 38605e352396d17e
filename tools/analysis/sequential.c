/* SPDX-License-Identifier: MIT */
#include "analysis/sequential.h"

#include <math.h>

#include "util/macros.h"

/*
 * The precision of the mixture over effect sizes. Any value is valid. A small one decides large
 * changes after few runs, and costs little later, since the radius grows only with its logarithm.
 */
#define PRECISION 0.02

void
moments_add(struct moments *moments, double value)
{
   const double distance = value - moments->mean;

   moments->mean += distance / ++moments->count;
   moments->squares += distance * (value - moments->mean);
}

/* In standard errors, for an estimate that has the variance of the mean of `weight` values. */
static double
critical_t(double weight, double freedom, double risk)
{
   const double shrinkage = PRECISION / (PRECISION + weight);
   const double root = pow(shrinkage * risk * risk, 1 / (freedom + 1));

   return root > shrinkage ? sqrt(freedom * (1 - root) / (root - shrinkage)) : INFINITY;
}

static double
radius_of(double deviation, double weight, double freedom, double risk)
{
   const double t = freedom >= 1 ? critical_t(weight, freedom, risk) : INFINITY;

   return isfinite(t) ? t * deviation / sqrt(weight) : INFINITY;
}

struct sequential_interval
sequential_mean(const struct moments *values, double risk)
{
   const double count = values->count;
   const double deviation = count > 1 ? sqrt(values->squares / (count - 1)) : NAN;

   return (struct sequential_interval){values->mean, radius_of(deviation, count, count - 1, risk),
                                       deviation};
}

struct sequential_interval
sequential_difference(const struct moments *first, const struct moments *second, double risk)
{
   const double count = (double)first->count + second->count;
   const double middle = second->mean - first->mean;
   if (MIN2(first->count, second->count) < 2)
      return (struct sequential_interval){middle, INFINITY, NAN};

   const double deviation = sqrt((first->squares + second->squares) / (count - 2));
   const double weight = first->count * (second->count / count);

   return (struct sequential_interval){middle, radius_of(deviation, weight, count - 2, risk),
                                       M_SQRT2 * deviation};
}

uint32_t
sequential_median_rank(uint32_t count, double risk)
{
   uint32_t below = 0;

   /* The odds of a coin of unknown bias, with Jeffreys' prior, against a fair one. */
   double odds = count * M_LN2 + lgamma(0.5) + lgamma(count + 0.5) - lgamma(count + 1) - log(M_PI);
   for (; 2 * below < count && odds >= -log(risk); below++)
      odds += log((below + 0.5) / (count - below - 0.5));
   return below;
}

uint32_t
sequential_count_for(double radius, double deviation, double risk, uint32_t least)
{
   uint32_t count = least;

   while (count < SEQUENTIAL_MAX_COUNT && radius_of(deviation, count, count - 1.0, risk) > radius)
      count += 1 + count / 20;
   return MIN2(count, SEQUENTIAL_MAX_COUNT);
}
