/* SPDX-License-Identifier: MIT */
#include <stddef.h>

#include "gt_ethosu_events.h"

#define NAME(name, on_u55, on_u85) #name,

static const char *const event_names[GT_ETHOSU_EVENT_COUNT] = {GT_ETHOSU_EVENTS(NAME)};

const char *
gt_ethosu_event_name(enum gt_ethosu_event event)
{
   return (unsigned)event < GT_ETHOSU_EVENT_COUNT ? event_names[event] : NULL;
}

const char *
gt_ethosu_product_name(enum gt_ethosu_product product)
{
   static const char *const names[GT_ETHOSU_PRODUCT_COUNT] = {
      [GT_ETHOSU_U55] = "Ethos-U55",
      [GT_ETHOSU_U65] = "Ethos-U65",
      [GT_ETHOSU_U85] = "Ethos-U85",
   };
   return (unsigned)product < GT_ETHOSU_PRODUCT_COUNT ? names[product] : NULL;
}

/* What follows the upper-case `prefix` in `text`. All of `text` if it starts otherwise. */
static const char *
after(const char *text, const char *prefix)
{
   const char *at = text;

   for (; *prefix; prefix++, at++) {
      if (*prefix != (*at >= 'a' && *at <= 'z' ? *at - 'a' + 'A' : *at))
         return text;
   }
   return at;
}

enum gt_ethosu_event
gt_ethosu_event_from_name(const char *name)
{
   name = after(after(name, "ETHOSU_PMU_"), "GT_ETHOSU_");

   for (unsigned event = 0; *name && event < GT_ETHOSU_EVENT_COUNT; event++) {
      if (!*after(name, event_names[event]))
         return (enum gt_ethosu_event)event;
   }
   return GT_ETHOSU_UNKNOWN_EVENT;
}
