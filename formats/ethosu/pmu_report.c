/* SPDX-License-Identifier: MIT */

/*
 * The read-out of ExecuTorch, which Zephyr's sample shares but for the last line:
 *
 *    Ethos-U PMU report:
 *    ethosu_pmu_cycle_cntr : 5920305
 *    ethosu_pmu_cntr0 : 359921
 *    Ethos-U PMU Events:[ETHOSU_PMU_EXT0_RD_DATA_BEAT_RECEIVED, ...]
 *
 * Later, ExecuTorch sums several inferences and appends "(N.00 per inference)".
 * Later still, its counters come first, on lines that start "Ethos-U NPU 0x".
 * Arm's core platform also prints the counters first, and "cycles" after the last number.
 */
#include <string.h>

#include "formats/ethosu/parser.h"
#include "util/macros.h"

static void
finish_report(struct ethosu_parser *parser)
{
   if (parser->report.has_cycles)
      parser->last_report = parser->report;
   ethosu_readout_finish(parser, &parser->report);
}

/* Nothing marks the end of a read-out, so the one before it shows whether the last is whole. */
void
ethosu_pmu_report_finish(struct ethosu_parser *parser)
{
   struct ethosu_readout *report = &parser->report;
   const struct ethosu_readout *last = &parser->last_report;
   const bool lacks_names = last->has_names && report->next_counter == last->next_counter;

   if (lacks_names && !parser->line.is_whole) {
      for (unsigned i = 0; i < report->next_counter; i++) {
         if (report->inference.events[i] == GT_ETHOSU_UNKNOWN_EVENT)
            report->inference.events[i] = last->inference.events[i];
      }
   } else if (report->has_cycles && (lacks_names || report->next_counter < last->next_counter)) {
      parser->losses.lost_inferences++;
      return;
   }
   finish_report(parser);
}

/* From a sum, and its mean to two decimals. 0 if there is no mean. */
static uint64_t
parse_runs(const char *at, uint64_t sum)
{
   uint64_t whole, hundredths;

   if (!ethosu_take(&at, "(") || !ethosu_take_decimal(&at, &whole) || !ethosu_take(&at, ".") ||
       !ethosu_take_decimal(&at, &hundredths) || !ethosu_take(&at, "per inference"))
      return 0;

   return ethosu_count_runs(sum, (double)whole + (double)hundredths / 100);
}

static void
parse_cycles(struct ethosu_parser *parser, const char *at)
{
   struct ethosu_readout *report = &parser->report;
   uint64_t cycles;

   if (!ethosu_take_value(parser, &at, &cycles)) {
      finish_report(parser);
      return;
   }

   /* Without its mean, a sum would pass for one inference. */
   const uint64_t runs = parse_runs(at, cycles);
   const bool is_core_platform = ethosu_take(&at, "cycles");
   const bool is_broken = cycles && !runs && (ethosu_take(&at, "(") || !parser->line.is_whole);

   if (report->has_cycles || !(is_core_platform || report->cycles_come_last))
      finish_report(parser);
   if (is_broken && !is_core_platform) {
      parser->losses.ends_in_number = !parser->line.is_whole;
      ethosu_count_damage(parser);
      return;
   }

   report->has_cycles = true;
   report->inference.total.cycles = cycles;
   report->inference.runs = MAX2(runs, 1);

   /* The others start the counter on NPU_ACTIVE, and stop it on NPU_IDLE. */
   report->inference.cycles_are_active = !is_core_platform;
   if (is_core_platform || report->cycles_come_last)
      finish_report(parser);
}

/* From the colon on. */
static void
parse_count(struct ethosu_parser *parser, uint64_t counter, const char *at)
{
   struct ethosu_readout *report = &parser->report;
   uint64_t value;

   if (counter >= GT_ETHOSU_MAX_COUNTERS || !ethosu_take(&at, ":")) {
      ethosu_count_damage(parser);
      return;
   }
   if (counter < report->next_counter)
      finish_report(parser);
   if (!ethosu_take_value(parser, &at, &value))
      return;

   report->next_counter = counter + 1;
   report->inference.events[counter] = GT_ETHOSU_UNKNOWN_EVENT;
   report->inference.total.counts[counter] = value;
   report->inference.counts_low |= ethosu_take(&at, "( overflow : 1");
}

/* Its event numbers are those of the driver's enum, which move between releases. */
static void
parse_device_line(struct ethosu_parser *parser, const char *at)
{
   uint64_t number, event;

   at += strspn(at, "0123456789abcdef");
   if (ethosu_take(&at, ": product") && ethosu_take_decimal(&at, &number)) {
      parser->product = MIN2(number, ETHOSU_UNKNOWN_PRODUCT);
      if ((at = ethosu_find(at, "failures")) && ethosu_take_decimal(&at, &number))
         parser->report.inference.failed |= number > 0;
   } else if (ethosu_take(&at, "pmu counter") && ethosu_take_decimal(&at, &number) &&
              ethosu_take(&at, "event") && ethosu_take_decimal(&at, &event)) {
      parse_count(parser, number, at);
   }
   parser->report.cycles_come_last = true;
}

static void
parse_events(struct ethosu_parser *parser, const char *at)
{
   enum gt_ethosu_event *events = parser->report.inference.events, event;
   bool is_closed = false;

   for (unsigned i = 0; i < GT_ETHOSU_MAX_COUNTERS && !is_closed && ethosu_take_event(&at, &event);
        i++) {
      /* One name can be the start of another. */
      is_closed = ethosu_take(&at, "]");
      if (!is_closed && !ethosu_take(&at, ","))
         break;
      if (events[i] != GT_ETHOSU_NO_EVENT)
         events[i] = event;
   }

   if (!is_closed)
      ethosu_count_damage(parser);
   if (is_closed || parser->line.is_whole) {
      parser->report.has_names = true;
      finish_report(parser);
   }
}

bool
ethosu_pmu_report_parse(struct ethosu_parser *parser)
{
   const char *const text = strstr(parser->line.lower_case, "ethos"), *at;
   uint64_t counter;

   if (!text)
      return false;

   if (ethosu_find(text, "ethos-u pmu report"))
      finish_report(parser);
   else if ((at = ethosu_find(text, "ethosu_pmu_cycle_cntr :")))
      parse_cycles(parser, at);
   else if ((at = ethosu_find(text, "ethosu_pmu_cntr")) && ethosu_take_decimal(&at, &counter))
      parse_count(parser, counter, at);
   else if ((at = ethosu_find(text, "ethos-u pmu events : [")))
      parse_events(parser, at);
   else if ((at = ethosu_find(text, "ethos-u npu 0x")))
      parse_device_line(parser, at);
   else
      return false;
   return true;
}
