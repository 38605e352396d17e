/* SPDX-License-Identifier: MIT */
#include "ethosu/flags.h"

#include <string.h>

#include "tool.h"

#define MIN_HZ 1e4
#define MAX_HZ 1e10

static const char *
after(const char *text, const char *prefix)
{
   return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

/* As short as "55", or as long as Vela's "ethos-u55-128". */
static bool
parse_product(struct ethosu_flags *flags, const char *text)
{
   const char *model = after(after(after(text + strspn(text, " "), "ethos"), "-"), "u");

   for (flags->product = 0; flags->product < GT_ETHOSU_PRODUCT_COUNT; flags->product++) {
      const char *rest = after(model, after(gt_ethosu_product_name(flags->product), "ethos-u"));

      if (rest > model && *rest == '-')
         rest += 1 + strspn(rest + 1, "0123456789");
      if (rest > model && !rest[strspn(rest, " ")])
         return true;
   }
   gt_message("--npu %s: expected u55, u65 or u85", text);
   return false;
}

static bool
has_events(enum gt_ethosu_product product, const enum gt_ethosu_event *events, unsigned count)
{
   for (unsigned i = 0; i < count; i++) {
      if (events[i] != GT_ETHOSU_UNKNOWN_EVENT &&
          gt_ethosu_event_to_number(product, events[i]) == GT_ETHOSU_ABSENT)
         return false;
   }
   return true;
}

static bool
parse_events(struct ethosu_flags *flags, const char *text)
{
   char *copy = format("%s", text), *rest, *word = strtok_r(copy, ", \t\r\n[]", &rest);

   for (; word && flags->event_count < GT_ETHOSU_MAX_COUNTERS;
        word = strtok_r(NULL, ", \t\r\n[]", &rest)) {
      const enum gt_ethosu_event event = gt_ethosu_event_from_name(word);
      if (event == GT_ETHOSU_UNKNOWN_EVENT)
         break;
      flags->events[flags->event_count++] = event;
   }

   const bool is_list = !word && flags->event_count;
   if (word && flags->event_count < GT_ETHOSU_MAX_COUNTERS)
      gt_message("--npu-events: %s is not the name of an event, such as NPU_IDLE", word);
   else if (!is_list)
      gt_message("--npu-events: expected 1 to %d events, in the order of their counters",
                 GT_ETHOSU_MAX_COUNTERS);
   free(copy);
   if (!is_list)
      return false;

   for (enum gt_ethosu_product product = 0; product < GT_ETHOSU_PRODUCT_COUNT; product++) {
      if ((flags->product == product || flags->product == ETHOSU_UNKNOWN_PRODUCT) &&
          has_events(product, flags->events, flags->event_count))
         return true;
   }
   gt_message("--npu-events: no %s has all of these events",
              gt_ethosu_product_name(flags->product) ?: "Ethos-U");
   return false;
}

static bool
parse_clock(struct ethosu_flags *flags, const char *text)
{
   static const struct {
      const char *prefix;
      double factor;
   } units[] = {{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}};
   char *end;
   const double number = strtod(text, &end);

   for (unsigned i = 0; i < ARRAY_SIZE(units); i++) {
      const char *const unit = end + strspn(end, " "), *rest = after(unit, units[i].prefix);
      const double hz = number * units[i].factor;

      if (rest != unit + strlen(units[i].prefix))
         continue;
      rest = after(rest, "hz");
      if (!rest[strspn(rest, " ")] && hz >= MIN_HZ && hz <= MAX_HZ) {
         flags->npu_hz = to_count(hz);
         return true;
      }
   }
   gt_message("--npu-clock %s: expected a rate from 10kHz to 10GHz, such as 400MHz", text);
   return false;
}

bool
ethosu_flags_init(struct ethosu_flags *flags, const struct source_options *options)
{
   *flags = (struct ethosu_flags){.product = ETHOSU_UNKNOWN_PRODUCT};

   return (!options->npu || parse_product(flags, options->npu)) &&
          (!options->npu_events || parse_events(flags, options->npu_events)) &&
          (!options->npu_clock || parse_clock(flags, options->npu_clock));
}

/* The products that have these counters and this many MACs, a bit each. */
static unsigned
possible_products(const struct ethosu_inference *inference)
{
   static const struct {
      uint32_t min_macs, max_macs;
      unsigned counters;
   } products[GT_ETHOSU_PRODUCT_COUNT] = {
      [GT_ETHOSU_U55] = {32, 256, 4},
      [GT_ETHOSU_U65] = {256, 512, 4},
      [GT_ETHOSU_U85] = {128, 2048, 8},
   };
   unsigned counters = 0, possible = 0;

   if (inference->product != ETHOSU_UNKNOWN_PRODUCT)
      return 1u << inference->product;

   for (unsigned i = 0; inference->format == ETHOSU_PMU_REPORT && i < ETHOSU_MAX_COUNTS; i++)
      counters = inference->events[i] != GT_ETHOSU_NO_EVENT ? i + 1 : counters;

   for (enum gt_ethosu_product product = 0; product < GT_ETHOSU_PRODUCT_COUNT; product++) {
      const bool has_macs = !inference->macs || (inference->macs >= products[product].min_macs &&
                                                 inference->macs <= products[product].max_macs);

      if (has_macs && counters <= products[product].counters &&
          has_events(product, inference->events, ETHOSU_MAX_COUNTS))
         possible |= 1u << product;
   }
   return possible;
}

static void
apply_events(struct ethosu_flags *flags, struct ethosu_inference *inference)
{
   struct ethosu_inference named = *inference;

   for (unsigned i = 0; i < flags->event_count; i++) {
      if (named.events[i] == GT_ETHOSU_UNKNOWN_EVENT)
         named.events[i] = flags->events[i];
      else if (named.events[i] != GT_ETHOSU_NO_EVENT && named.events[i] != flags->events[i])
         flags->overruled = "--npu-events";
   }

   const unsigned possible = possible_products(&named);
   if (possible && has_events(__builtin_ctz(possible), named.events, ETHOSU_MAX_COUNTS))
      *inference = named;
   else
      flags->overruled = "--npu-events";
}

void
ethosu_flags_apply(struct ethosu_flags *flags, struct ethosu_inference *inference)
{
   if (flags->event_count)
      apply_events(flags, inference);

   const unsigned possible = possible_products(inference);
   if (possible & 1u << flags->product)
      inference->product = flags->product;
   else if (__builtin_popcount(possible) == 1)
      inference->product = __builtin_ctz(possible);
   if (flags->product != ETHOSU_UNKNOWN_PRODUCT && flags->product != inference->product)
      flags->overruled = "--npu";

   if (!inference->npu_hz)
      inference->npu_hz = flags->npu_hz;
   else if (flags->npu_hz && flags->npu_hz != inference->npu_hz)
      flags->overruled = "--npu-clock";
}
