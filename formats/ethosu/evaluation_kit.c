/* SPDX-License-Identifier: MIT */

/*
 * The read-out of Arm's ML evaluation kit: "Profile for NAME:", and then a line for
 * each counter, with TOTAL last. Newest first, a line has looked like this:
 *
 *    NPU ACTIVE: 404973 cycles
 *    NPU ACTIVE cycles: 404973
 *    Active NPU cycles: 404973
 *
 * The number is a mean. On request, the last two have "sum / mean / least / most" instead.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/ethosu/parser.h"
#include "util/macros.h"

#define TOTAL GT_ETHOSU_CYCLE

/* ETHOSU_MAX_COUNTS if it has not come. */
static unsigned
counter_of(const struct ethosu_readout *kit, enum gt_ethosu_event event)
{
   unsigned counter = 0;

   while (counter < ETHOSU_MAX_COUNTS && kit->inference.events[counter] != event)
      counter++;
   return counter;
}

void
ethosu_kit_finish(struct ethosu_parser *parser)
{
   struct ethosu_readout *kit = &parser->kit;
   struct ethosu_reading *total = &kit->inference.total;
   const unsigned active = counter_of(kit, GT_ETHOSU_NPU_ACTIVE);
   const unsigned idle = counter_of(kit, GT_ETHOSU_NPU_IDLE);

   /* The kit measures one of these two, and subtracts it from the total for the other. */
   if (!kit->has_cycles && active < ETHOSU_MAX_COUNTS && idle < ETHOSU_MAX_COUNTS) {
      kit->has_cycles =
         !__builtin_add_overflow(total->counts[active], total->counts[idle], &total->cycles);
      parser->losses.ends_in_number = false;
   }

   /* It warns while it measures, before the heading. */
   if (kit->has_cycles) {
      kit->inference.counts_low = parser->kit_overflowed;
      parser->kit_overflowed = false;
   }
   ethosu_readout_finish(parser, kit);
}

static bool
take_unit(const char **at)
{
   return ethosu_take(at, "cycles") || ethosu_take(at, "beats");
}

/* What follows a sum. False if it is broken. */
static bool
parse_statistics(struct ethosu_inference *inference, enum gt_ethosu_event event, uint64_t sum,
                 const char *at)
{
   char *end;
   const double mean = strtod(at, &end);
   uint64_t least, most;

   at = end;
   if (!(mean >= 0) || !ethosu_take(&at, "/"))
      return false;

   /* The mean is rounded, so only a large one tells how many inferences there were. */
   if (event == TOTAL || event == GT_ETHOSU_NPU_ACTIVE)
      inference->runs = ethosu_count_runs(sum, mean);

   if (event == TOTAL && ethosu_take_decimal(&at, &least) && ethosu_take(&at, "/") &&
       ethosu_take_decimal(&at, &most) && (double)least <= mean && mean <= (double)most) {
      inference->min_cycles = least;
      inference->max_cycles = most;
   }
   return true;
}

/* From the end of the event's name on. */
static bool
parse_count(struct ethosu_parser *parser, enum gt_ethosu_event event, const char *at)
{
   struct ethosu_readout *kit = &parser->kit;
   const bool had_unit = take_unit(&at);
   uint64_t value;

   if (!ethosu_take(&at, ":"))
      return false;

   /* Without a number and a unit, it is another program's line, or a broken one. */
   const char *after_value = at;
   if (!ethosu_take_decimal(&after_value, &value))
      return false;
   if (!had_unit && !take_unit(&after_value)) {
      if (kit->next_counter)
         ethosu_count_damage(parser);
      return true;
   }

   if (counter_of(kit, event) < ETHOSU_MAX_COUNTS ||
       (event != TOTAL && kit->next_counter == ETHOSU_MAX_COUNTS))
      ethosu_kit_finish(parser);
   if (!ethosu_take_value(parser, &at, &value))
      return true;

   if (ethosu_take(&at, "/") && !parse_statistics(&kit->inference, event, value, at)) {
      ethosu_count_damage(parser);
   } else if (event == TOTAL) {
      kit->has_cycles = true;
      kit->inference.total.cycles = value;
      ethosu_kit_finish(parser);
   } else {
      kit->inference.events[kit->next_counter] = event;
      kit->inference.total.counts[kit->next_counter++] = value;
   }
   return true;
}

static bool
take_event(const char **at, enum gt_ethosu_event *event)
{
   static const struct {
      const char *word;
      enum gt_ethosu_event event;
   } short_names[] = {
      {"active", GT_ETHOSU_NPU_ACTIVE},
      {"idle", GT_ETHOSU_NPU_IDLE},
      {"total", TOTAL},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(short_names); i++) {
      *event = short_names[i].event;
      if (ethosu_take(at, short_names[i].word))
         return true;
   }
   return ethosu_take_event(at, event) && *event != GT_ETHOSU_UNKNOWN_EVENT &&
          *event != GT_ETHOSU_NO_EVENT && *event != TOTAL;
}

static bool
parse_counter_line(struct ethosu_parser *parser, const char *text)
{
   const char *at;
   enum gt_ethosu_event event;

   if ((at = ethosu_find(text, "active npu")) && parse_count(parser, GT_ETHOSU_NPU_ACTIVE, at))
      return true;
   if ((at = ethosu_find(text, "idle npu")) && parse_count(parser, GT_ETHOSU_NPU_IDLE, at))
      return true;
   if (ethosu_find(text, "overflow detected for npu"))
      return parser->kit_overflowed = true;

   while ((text = at = ethosu_find(text, "npu"))) {
      if (*at == ' ' && take_event(&at, &event) && parse_count(parser, event, at))
         return true;
   }
   return false;
}

static void
parse_heading(struct ethosu_parser *parser, const char *at)
{
   const char *const name = parser->line.text + (at - parser->line.lower_case);
   const char *end = strrchr(name, ':');

   ethosu_kit_finish(parser);
   while (end && end > name && end[-1] == ' ')
      end--;
   if (end && end > name) {
      snprintf(parser->kit.inference.name, sizeof(parser->kit.inference.name), "%.*s",
               (int)(end - name), name);
   }
}

bool
ethosu_kit_parse(struct ethosu_parser *parser)
{
   const char *const text = parser->line.lower_case;

   if (strstr(text, "npu") && parse_counter_line(parser, text))
      return true;

   const char *const name = ethosu_find(text, "profile for ");
   if (name)
      parse_heading(parser, name);
   return name;
}
