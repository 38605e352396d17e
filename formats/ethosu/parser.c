/* SPDX-License-Identifier: MIT */
#include "formats/ethosu/parser.h"

#include <assert.h>
#include <string.h>

#include "util/macros.h"

/* Scanning */

static const char *
after_spaces(const char *text)
{
   while (*text == ' ')
      text++;
   return text;
}

bool
ethosu_take(const char **at, const char *pattern)
{
   const char *text = after_spaces(*at);

   for (; *pattern; pattern++) {
      if (*pattern == ' ')
         text = after_spaces(text);
      else if (*text++ != *pattern)
         return false;
   }
   *at = text;
   return true;
}

const char *
ethosu_find(const char *text, const char *pattern)
{
   char word[32] = "";

   memcpy(word, pattern, MIN2(strcspn(pattern, " "), sizeof(word) - 1));
   for (; (text = strstr(text, word)); text++) {
      if (ethosu_take(&text, pattern))
         return text;
   }
   return NULL;
}

bool
ethosu_take_decimal(const char **at, uint64_t *number)
{
   const char *const start = after_spaces(*at), *text = start;

   for (*number = 0; *text >= '0' && *text <= '9'; text++) {
      if (__builtin_mul_overflow(*number, 10, number) ||
          __builtin_add_overflow(*number, *text - '0', number))
         return false;
   }
   if (text > start)
      *at = text;
   return text > start;
}

bool
ethosu_take_event(const char **at, enum gt_ethosu_event *event)
{
   const char *const start = after_spaces(*at);
   const size_t length = strspn(start, "abcdefghijklmnopqrstuvwxyz0123456789_");
   char word[64] = "";

   if (length == 0 || length >= sizeof(word))
      return false;

   *event = gt_ethosu_event_from_name(memcpy(word, start, length));
   *at = start + length;
   return true;
}

bool
ethosu_take_value(struct ethosu_parser *parser, const char **at, uint64_t *value)
{
   if (!ethosu_take_decimal(at, value)) {
      ethosu_count_damage(parser);
      return false;
   }
   parser->has_found = true;

   /* Digits may be missing, but none ever follows a 0. */
   if (!**at && !parser->line.is_whole && *value) {
      parser->losses.ends_in_number = true;
      return false;
   }

   const char next = *after_spaces(*at);
   if ((**at && **at != ' ' && **at != '/') || (next >= '0' && next <= '9')) {
      ethosu_count_damage(parser);
      return false;
   }
   return true;
}

/* Results */

void
ethosu_deliver(struct ethosu_parser *parser, const struct ethosu_inference *inference)
{
   assert(inference->npu < GT_ETHOSU_MAX_NPUS);
   assert(inference->runs >= 1);
   assert(inference->sample_count <= ETHOSU_MAX_SAMPLES);

   if (parser->visitor && !parser->has_failed)
      parser->has_failed = !parser->visitor->inference(parser->visitor->data, inference);
}

void
ethosu_count_damage(struct ethosu_parser *parser)
{
   /* A log may end anywhere. */
   if (parser->line.is_whole && !parser->losses.damaged_lines++)
      parser->losses.first_damaged_line = parser->line.number;
}

uint64_t
ethosu_count_runs(uint64_t sum, double mean)
{
   return mean >= 1 ? (uint64_t)CLAMP((double)sum / mean + 0.5, 1, UINT32_MAX) : 1;
}

struct ethosu_readout
ethosu_empty_readout(enum ethosu_format format)
{
   return (struct ethosu_readout){
      .inference = {.format = format, .name = ETHOSU_DEFAULT_NAME, .runs = 1}};
}

void
ethosu_readout_finish(struct ethosu_parser *parser, struct ethosu_readout *readout)
{
   readout->inference.product = parser->product;
   readout->inference.macs = parser->macs;

   if (readout->has_cycles)
      ethosu_deliver(parser, &readout->inference);
   else if (readout->next_counter)
      parser->losses.lost_inferences++;
   *readout = ethosu_empty_readout(readout->inference.format);
}
