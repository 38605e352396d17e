/* SPDX-License-Identifier: MIT */

/*
 * The read-out of programs on Arm's Linux driver stack, as on NXP's i.MX 93.
 * Each line is printed only on request. NXP's TensorFlow Lite delegate has:
 *
 *    Ethos_u PMUs : [ 338698 62783 0 0 ]
 *    Ethos-u cycle counter: 3607420
 *
 * inference_runner and interpreter_runner print the same without the first word.
 */
#include <string.h>

#include "formats/ethosu/parser.h"

/* A list without its end may have lost digits, so it gives nothing. */
static bool
parse_counts(struct ethosu_parser *parser, const char *at)
{
   struct ethosu_readout readout = ethosu_empty_readout(ETHOSU_LINUX_STACK);
   uint64_t value;

   while (readout.next_counter < GT_ETHOSU_MAX_COUNTERS && ethosu_take_decimal(&at, &value)) {
      readout.inference.events[readout.next_counter] = GT_ETHOSU_UNKNOWN_EVENT;
      readout.inference.total.counts[readout.next_counter++] = value;
   }
   if (!readout.next_counter)
      return false;

   parser->losses.lack_cycles += parser->stack.next_counter > 0;
   parser->stack = ethosu_empty_readout(ETHOSU_LINUX_STACK);
   parser->has_found = parser->has_seen_stack = true;
   if (ethosu_take(&at, "]"))
      parser->stack = readout;
   else
      ethosu_count_damage(parser);
   return true;
}

static void
parse_cycles(struct ethosu_parser *parser, const char *at)
{
   struct ethosu_readout *readout = &parser->stack;

   readout->has_cycles = ethosu_take_value(parser, &at, &readout->inference.total.cycles);
   ethosu_readout_finish(parser, readout);
}

/* The delegate prints no figures then. */
static void
deliver_failure(struct ethosu_parser *parser)
{
   struct ethosu_readout failure = ethosu_empty_readout(ETHOSU_LINUX_STACK);

   failure.has_cycles = failure.inference.failed = true;
   ethosu_readout_finish(parser, &failure);
}

void
ethosu_linux_stack_finish(struct ethosu_parser *parser)
{
   parser->losses.lack_cycles += parser->stack.next_counter > 0;
}

bool
ethosu_linux_stack_parse(struct ethosu_parser *parser)
{
   const char *const text = parser->line.lower_case, *at;

   if ((at = ethosu_find(text, "pmus : [")))
      return parse_counts(parser, at);

   /* Many programs have a cycle counter, so a runner's counts only after another of its lines. */
   if ((at = ethosu_find(text, "cycle counter :")) &&
       (ethosu_find(text, "ethos-u cycle counter") ||
        (parser->has_seen_stack && !strstr(text, "cpu"))))
      parse_cycles(parser, at);
   else if (ethosu_find(text, "ethos_u inference failed"))
      deliver_failure(parser);
   else if (ethosu_find(text, "ofm size :") || strstr(text, "/dev/ethosu") ||
            ethosu_find(text, "inference status :"))
      parser->has_seen_stack = true;
   else
      return false;
   return true;
}
