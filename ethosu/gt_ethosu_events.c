/* SPDX-License-Identifier: MIT */
#include "gt_ethosu_events.h"

#define NUMBERS(name, on_u55, on_u85) {on_u55, on_u85},

static const struct {
   uint16_t on_u55, on_u85;
} numbers[GT_ETHOSU_EVENT_COUNT] = {GT_ETHOSU_EVENTS(NUMBERS)};

uint32_t
gt_ethosu_event_to_number(enum gt_ethosu_product product, enum gt_ethosu_event event)
{
   if ((unsigned)product >= GT_ETHOSU_PRODUCT_COUNT || (unsigned)event >= GT_ETHOSU_EVENT_COUNT)
      return GT_ETHOSU_ABSENT;

   return product == GT_ETHOSU_U85 ? numbers[event].on_u85 : numbers[event].on_u55;
}

enum gt_ethosu_event
gt_ethosu_event_from_number(enum gt_ethosu_product product, uint32_t number)
{
   for (unsigned event = 0; number != GT_ETHOSU_ABSENT && event < GT_ETHOSU_EVENT_COUNT; event++) {
      if (gt_ethosu_event_to_number(product, (enum gt_ethosu_event)event) == number)
         return (enum gt_ethosu_event)event;
   }
   return GT_ETHOSU_UNKNOWN_EVENT;
}
