/* SPDX-License-Identifier: MIT */
#include "formats/rgp/curve.h"

#include <math.h>

#include "formats/rgp/support.h"

void
tt_curve_add(struct tt_curve *curve, struct tt_point point, double spacing)
{
   const uint32_t count = curve->points.count;
   struct tt_point *points = curve->points.items;

   if (count && (point.x <= points[count - 1].x || point.y <= points[count - 1].y))
      return;

   if (count >= 2 && points[count - 1].x - points[count - 2].x < spacing)
      points[count - 1] = point;
   else if (count < 2 || point.x - points[count - 1].x >= spacing)
      tt_push(&curve->points, point);
}

double
tt_curve_span(const struct tt_curve *curve)
{
   return curve->points.count ? gt_array_last(&curve->points)->x - curve->points.items[0].x : 0;
}

double
tt_curve_at(const struct tt_curve *curve, double x)
{
   if (!curve->points.count)
      return x * curve->slope;

   const struct tt_point *low = curve->points.items, *high = gt_array_last(&curve->points);
   if (x <= low->x)
      return low->y + (x - low->x) * curve->slope;
   if (x >= high->x)
      return high->y + (x - high->x) * curve->slope;

   while (high - low > 1) {
      const struct tt_point *middle = low + (high - low) / 2;
      *(x < middle->x ? &high : &low) = middle;
   }
   return low->y + (x - low->x) * (high->y - low->y) / (high->x - low->x);
}

int64_t
tt_curve_round(const struct tt_curve *curve, int64_t x)
{
   return llround(fmax(fmin(tt_curve_at(curve, (double)x), 0x1p60), -0x1p60));
}
