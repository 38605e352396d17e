/* SPDX-License-Identifier: MIT */

/* From one clock to another: straight lines between readings of both. It never runs backwards. */
#pragma once

#include "util/array.h"

struct tt_point {
   double x, y;
};

struct tt_curve {
   GT_ARRAY(struct tt_point) points;
   double slope; /* before the first point and after the last; through 0 if there is none */
};

/*
 * Takes readings in order. Each has some error, so points are kept at least
 * `spacing` apart, unless all the readings lie closer together than that.
 */
void tt_curve_add(struct tt_curve *curve, struct tt_point point, double spacing);

/* The distance in x from the first point to the last. */
double tt_curve_span(const struct tt_curve *curve);

double tt_curve_at(const struct tt_curve *curve, double x);

/* The same, rounded, and kept small enough for sums and differences. */
int64_t tt_curve_round(const struct tt_curve *curve, int64_t x);
