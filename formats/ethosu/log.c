/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "formats/ethosu/private.h"
#include "util/macros.h"

#define ESCAPE 0x1b
#define RELEASE_STEP (8 << 20)

/* A board may print this many control bytes at the wrong baud rate before its first read-out. */
#define MAX_NOISE 16384

struct cursor {
   const uint8_t *at, *end;
   size_t noise;
};

/* Lines */

static bool
next_is_in(const struct cursor *cursor, uint8_t first, uint8_t last)
{
   return cursor->at < cursor->end && *cursor->at >= first && *cursor->at <= last;
}

/* By the grammar of ECMA-48, after the escape byte. */
static void
skip_control_sequence(struct cursor *cursor)
{
   const bool has_parameters = next_is_in(cursor, '[', '[');

   cursor->at += has_parameters;
   while (next_is_in(cursor, ' ', has_parameters ? '?' : '/'))
      cursor->at++;
   cursor->at += next_is_in(cursor, '0', '~');
}

/* Stops early once the noise has passed `max_noise`. */
static void
read_line(struct cursor *cursor, struct line *line, size_t max_noise)
{
   size_t length = 0;

   line->number++;
   line->is_whole = false;

   while (cursor->at < cursor->end && !line->is_whole && cursor->noise <= max_noise) {
      const uint8_t byte = *cursor->at++;

      if (byte >= ' ' || byte == '\t') {
         if (length == sizeof(line->text) - 1) {
            memcpy(line->text, line->text + MAX_LINE, MAX_LINE);
            length = MAX_LINE;
         }
         line->text[length++] = (char)(byte == '\t' ? ' ' : byte);
      } else if (byte == '\n' || byte == '\r') {
         while (byte == '\r' && next_is_in(cursor, '\r', '\r'))
            cursor->at++;
         cursor->at += byte == '\r' && next_is_in(cursor, '\n', '\n');
         line->is_whole = true;
      } else if (byte == ESCAPE) {
         skip_control_sequence(cursor);
      } else {
         /* PowerShell saves a zero byte with every character. */
         cursor->noise += byte || !next_is_in(cursor, '\t', '~');
      }
   }

   line->text[length] = '\0';
   for (size_t i = 0; i <= length; i++) {
      const char c = line->text[i];
      line->lower_case[i] = (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
   }
}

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
ethosu_take_value(struct parser *parser, const char **at, uint64_t *value)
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
ethosu_deliver(struct parser *parser, const struct ethosu_inference *inference)
{
   if (parser->visitor && !parser->has_failed)
      parser->has_failed = !parser->visitor->inference(parser->visitor->data, inference);
}

void
ethosu_count_damage(struct parser *parser)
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

static struct readout
empty_readout(enum ethosu_format format)
{
   return (struct readout){.inference = {.format = format, .name = ETHOSU_DEFAULT_NAME, .runs = 1}};
}

void
ethosu_readout_finish(struct parser *parser, struct readout *readout)
{
   readout->inference.product = parser->product;
   readout->inference.macs = parser->macs;

   if (readout->has_cycles)
      ethosu_deliver(parser, &readout->inference);
   else if (readout->next_counter)
      parser->losses.lost_inferences++;
   *readout = empty_readout(readout->inference.format);
}

/* The whole log */

static void
parser_init(struct parser *parser)
{
   *parser = (struct parser){
      .product = ETHOSU_UNKNOWN_PRODUCT,
      .report = empty_readout(ETHOSU_PMU_REPORT),
      .kit = empty_readout(ETHOSU_EVALUATION_KIT),
   };
}

static void
parser_finish(struct parser *parser)
{
   ethosu_own_lines_finish(parser);
   ethosu_pmu_report_finish(parser);
   ethosu_kit_finish(parser);
}

/* Arm's driver and the evaluation kit say something about the NPU as they start. */
static void
parse_announcement(struct parser *parser)
{
   const char *at;
   uint64_t number;

   if ((at = ethosu_find(parser->line.lower_case, "ethos-u config. product =")) &&
       ethosu_take_decimal(&at, &number) && number < GT_ETHOSU_PRODUCT_COUNT) {
      parser->product = number;
      if ((at = ethosu_find(at, "macs_per_cc =")) && ethosu_take_decimal(&at, &number) &&
          number < 16 && *at == ',')
         parser->macs = 1u << number;
   } else if ((at = ethosu_find(parser->line.lower_case, "macs/cc :")) &&
              ethosu_take_decimal(&at, &number) && number < 1u << 16 && parser->line.is_whole) {
      parser->macs = number;
   }
}

static void
parse_line(struct parser *parser)
{
   if (*parser->line.text && !ethosu_own_lines_parse(parser) && !ethosu_pmu_report_parse(parser) &&
       !ethosu_kit_parse(parser))
      parse_announcement(parser);
}

bool
ethosu_log_recognise(const uint8_t *bytes, size_t size)
{
   struct cursor cursor = {bytes, bytes + size};
   struct parser parser;

   parser_init(&parser);
   while (cursor.at < cursor.end && cursor.noise <= MAX_NOISE && !parser.has_found) {
      read_line(&cursor, &parser.line, MAX_NOISE);
      parse_line(&parser);
   }
   parser_finish(&parser);
   return parser.has_found;
}

bool
ethosu_log_read(const char *path, const uint8_t *bytes, size_t size,
                const struct ethosu_visitor *visitor, struct ethosu_losses *losses)
{
   struct cursor cursor = {bytes, bytes + size};
   struct parser parser;

   parser_init(&parser);
   parser.path = path;
   parser.visitor = visitor;

   for (const uint8_t *kept = bytes; cursor.at < cursor.end && !parser.has_failed;) {
      read_line(&cursor, &parser.line, SIZE_MAX);
      parse_line(&parser);

      if (cursor.at - kept >= RELEASE_STEP) {
         visitor->release(visitor->data, kept, cursor.at - kept);
         kept = cursor.at;
      }
   }
   parser_finish(&parser);
   *losses = parser.losses;
   return !parser.has_failed;
}
