/* SPDX-License-Identifier: MIT */

/*
 * Confidence intervals that stay true however often they are looked at.
 *
 * Student's interval holds for a number of runs that was fixed beforehand. Whoever adds runs until
 * it says something is wrong far more often than it promises. This is the anytime-valid t interval
 * of Lindon and others, "Anytime-Valid Linear Models and Regression Adjusted Causal Inference in
 * Randomized Experiments" (arXiv:2210.08589): for normal values, the chance that it ever misses the
 * true mean, after any number of runs, is at most `risk`.
 */
#pragma once

#include <stdint.h>

/* Of some values. All zeroes is none. */
struct moments {
   uint32_t count;
   double mean, squares; /* the sum of the squared distances from the mean */
};

void moments_add(struct moments *moments, double value);

struct sequential_interval {
   double middle;
   double radius;    /* INFINITY while there are too few values */
   double deviation; /* of one value, or of one difference; NAN for too few */
};

struct sequential_interval sequential_mean(const struct moments *values, double risk);

/* Of the second mean less the first, for values that do not come in pairs. */
struct sequential_interval sequential_difference(const struct moments *first,
                                                 const struct moments *second, double risk);

/*
 * The same for the median, of values with any distribution: Howard and Ramdas, "Sequential
 * estimation of quantiles" (arXiv:1906.09712), with the beta-binomial mixture. Of `count` sorted
 * values, the interval begins at this one, counted from 1, and ends as far from the other end. 0
 * while there are too few.
 */
uint32_t sequential_median_rank(uint32_t count, double risk);

#define SEQUENTIAL_MAX_COUNT 1000000

/* About how many values, from `least` on, bring the radius of their mean below `radius`. */
uint32_t sequential_count_for(double radius, double deviation, double risk, uint32_t least);
