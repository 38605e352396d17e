/* SPDX-License-Identifier: MIT */

/* The lines of gt_ethosu_print.c. Firmware outlives releases, so version 1 stays readable. */
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "formats/ethosu/parser.h"
#include "util/text.h"

#define FAULTS                                                                                     \
   (GT_ETHOSU_STATUS_BUS_FAULT | GT_ETHOSU_STATUS_PARSE_ERROR | GT_ETHOSU_STATUS_WEIGHT_FAULT |    \
    GT_ETHOSU_STATUS_ECC_FAULT | GT_ETHOSU_STATUS_BRANCH_FAULT)

/* The fields of a line. A mistake stays in `is_bad`, so that it is checked once. */
struct own_line_fields {
   const char *at;
   bool is_bad;
};

static uint64_t
take_number(struct own_line_fields *fields, char separator, uint64_t max)
{
   const size_t digits = *fields->at == separator ? strspn(fields->at + 1, "0123456789abcdef") : 0;
   uint64_t number = 0;

   for (size_t i = 1; i <= digits; i++)
      number =
         number << 4 | (fields->at[i] <= '9' ? fields->at[i] - '0' : fields->at[i] - 'a' + 10);

   if (digits == 0 || digits > 16 || number > max) {
      fields->is_bad = true;
      return 0;
   }
   fields->at += 1 + digits;
   return number;
}

static uint32_t
take_32(struct own_line_fields *fields)
{
   return take_number(fields, ' ', UINT32_MAX);
}

static uint64_t
take_64(struct own_line_fields *fields)
{
   return take_number(fields, ' ', UINT64_MAX);
}

/* Returns how many there are. */
static unsigned
take_list(struct own_line_fields *fields, uint64_t *numbers, uint64_t max)
{
   unsigned count = 0;

   do {
      numbers[count] = take_number(fields, count ? ',' : ' ', max);
   } while (++count < GT_ETHOSU_MAX_COUNTERS && *fields->at == ',');

   fields->is_bad |= *fields->at == ',';
   return count;
}

/* Moves on to another inference. One that is open, and those that were never seen, are lost. */
static void
move_to(struct ethosu_parser *parser, struct own_npu *npu, uint64_t number)
{
   parser->losses.lost_inferences += npu->state == NPU_INSIDE;
   if (npu->state != NPU_NOT_SEEN && number > npu->number)
      parser->losses.lost_inferences += number - npu->number - 1;

   npu->number = number;
   gt_array_finish(&npu->samples);
}

static bool
parse_begin(struct ethosu_parser *parser, struct own_npu *npu, struct own_line_fields *fields)
{
   struct ethosu_inference inference = {.npu = npu - parser->npus, .runs = 1};
   uint64_t numbers[GT_ETHOSU_MAX_COUNTERS];

   const uint32_t number = take_32(fields);
   inference.start_ticks = take_64(fields);
   inference.clock_hz = take_32(fields);
   inference.npu_hz = take_32(fields);
   const uint32_t config = take_32(fields);
   const unsigned count = take_list(fields, numbers, GT_ETHOSU_ABSENT);
   if (fields->is_bad || (*fields->at && *fields->at != ' '))
      return false;

   inference.format = ETHOSU_OWN_LINES;
   inference.product = MIN2(GT_ETHOSU_CONFIG_PRODUCT(config), ETHOSU_UNKNOWN_PRODUCT);
   inference.macs = GT_ETHOSU_CONFIG_MACS(config);
   for (unsigned i = 0; i < count; i++)
      inference.events[i] = gt_ethosu_event_from_number(inference.product, numbers[i]);
   snprintf(inference.name, sizeof(inference.name), "%s",
            *fields->at ? fields->at + 1 : ETHOSU_DEFAULT_NAME);

   move_to(parser, npu, number);
   npu->state = NPU_INSIDE;
   npu->inference = inference;
   npu->counter_count = count;
   return true;
}

static bool
continues(const struct own_npu *npu, const struct ethosu_reading *reading)
{
   if (!npu->samples.count)
      return true;

   const struct ethosu_reading *last = gt_array_last(&npu->samples);
   for (unsigned i = 0; i < npu->counter_count; i++) {
      if (reading->counts[i] < last->counts[i])
         return false;
   }
   return reading->ticks >= last->ticks && reading->cycles >= last->cycles;
}

static void
keep_sample(struct ethosu_parser *parser, struct own_npu *npu, const struct ethosu_reading *reading)
{
   uint32_t held = 0;

   for (unsigned i = 0; i < GT_ETHOSU_MAX_NPUS; i++)
      held += parser->npus[i].samples.count;
   if (!parser->visitor || (held < ETHOSU_MAX_SAMPLES && gt_array_push(&npu->samples, *reading)))
      return;

   if (held < ETHOSU_MAX_SAMPLES)
      gt_message("out of memory");
   else
      gt_message("%s has an inference with more than %d samples", parser->path, ETHOSU_MAX_SAMPLES);
   parser->has_failed = true;
}

struct ending {
   uint32_t status, flags, samples, dropped;
};

static void
end_inference(struct ethosu_parser *parser, struct own_npu *npu, const struct ethosu_reading *total,
              const struct ending *ending)
{
   struct ethosu_inference *inference = &npu->inference;

   inference->total = *total;
   inference->samples = npu->samples.items;
   inference->sample_count = npu->samples.count;
   inference->status = ending->status;
   inference->counts_lost = ending->flags & GT_ETHOSU_COUNTS_LOST;
   inference->counts_low = ending->flags & GT_ETHOSU_COUNTS_LOW;
   inference->failed = (ending->status & FAULTS) || !(ending->status & GT_ETHOSU_STATUS_STREAM_END);

   parser->losses.dropped_samples += ending->dropped;
   parser->losses.lost_samples += ending->samples - MIN2(ending->samples, npu->samples.count);
   ethosu_deliver(parser, inference);
   gt_array_finish(&npu->samples);
}

static bool
parse_reading(struct ethosu_parser *parser, struct own_npu *npu, struct own_line_fields *fields,
              bool is_end)
{
   struct ethosu_reading reading = {0};
   struct ending ending = {0};

   const uint32_t number = take_32(fields);
   reading.ticks = take_64(fields);
   reading.position = take_32(fields);
   reading.cycles = take_64(fields);
   const unsigned count = take_list(fields, reading.counts, UINT64_MAX);
   if (is_end) {
      ending.status = take_32(fields);
      ending.flags = take_32(fields);
      ending.samples = take_32(fields);
      ending.dropped = take_32(fields);
   }
   if (fields->is_bad)
      return false;

   if (npu->state == NPU_INSIDE && number == npu->number && count == npu->counter_count &&
       continues(npu, &reading)) {
      if (is_end)
         end_inference(parser, npu, &reading, &ending);
      else
         keep_sample(parser, npu, &reading);
   } else if (npu->state != NPU_SKIPPING || number != npu->number) {
      move_to(parser, npu, number);
      parser->losses.lost_inferences++;
      npu->state = NPU_SKIPPING;
   }

   if (is_end)
      npu->state = NPU_BETWEEN;
   return true;
}

/* From the kind on, and without the checksum. */
static bool
parse_version_1(struct ethosu_parser *parser, const char *text)
{
   if (!*text)
      return false;

   struct own_line_fields fields = {text + 1};
   struct own_npu *npu = &parser->npus[take_number(&fields, ' ', GT_ETHOSU_MAX_NPUS - 1)];

   switch (*text) {
   case 'B':
      return parse_begin(parser, npu, &fields);
   case 'S':
   case 'E':
      return parse_reading(parser, npu, &fields, *text == 'E');
   case 'D': {
      const uint32_t dropped = take_32(&fields);
      parser->losses.dropped_inferences += fields.is_bad ? 0 : dropped;
      return !fields.is_bad;
   }
   default:
      return true; /* a later library may add kinds */
   }
}

/* Ends the text at its checksum, and returns what follows that. NULL if it is wrong. */
static char *
check(char *mark)
{
   char *const end = mark + 1 + strcspn(mark + 1, "*@");
   char expected[sizeof("*01234567")];

   snprintf(expected, sizeof(expected), "*%08lx", crc32(0, (const Bytef *)mark, end - mark));
   if (strncmp(end, expected, strlen(expected)) != 0)
      return NULL;

   *end = '\0';
   return end + strlen(expected);
}

bool
ethosu_own_lines_parse(struct ethosu_parser *parser)
{
   bool is_ours = false;

   /* Several can share a line, if a line end went missing. */
   for (char *mark = parser->line.text;
        !parser->has_failed && (mark = strstr(mark, GT_ETHOSU_LINE_MARK));) {
      const char *at = mark + strlen(GT_ETHOSU_LINE_MARK);
      uint64_t version;

      if (*at == ' ' || !ethosu_take_decimal(&at, &version) || *at != ' ') {
         mark++;
         continue;
      }

      /* The library's own strings have the mark too, but nothing after it. */
      char *const rest = check(mark);
      parser->has_found |= rest || (at[1] && at[2] == ' ');
      is_ours = true;

      if (rest && version != 1)
         parser->losses.newer_lines++;
      else if (!rest || !parse_version_1(parser, at + 1))
         ethosu_count_damage(parser);
      mark = rest ? rest : mark + 1;
   }
   return is_ours;
}

void
ethosu_own_lines_finish(struct ethosu_parser *parser)
{
   for (unsigned i = 0; i < GT_ETHOSU_MAX_NPUS; i++)
      move_to(parser, &parser->npus[i], 0);
}
