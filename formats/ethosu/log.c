/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "formats/ethosu/parser.h"
#include "util/macros.h"

#define ESCAPE 0x1b
#define RELEASE_STEP (8 << 20)

/* A board may print this many control bytes at the wrong baud rate before its first read-out. */
#define MAX_NOISE 16384

struct log_cursor {
   const uint8_t *at, *end;
   size_t noise;
};

/* Lines */

static bool
next_is_in(const struct log_cursor *cursor, uint8_t first, uint8_t last)
{
   return cursor->at < cursor->end && *cursor->at >= first && *cursor->at <= last;
}

/* By the grammar of ECMA-48, after the escape byte. */
static void
skip_control_sequence(struct log_cursor *cursor)
{
   const bool has_parameters = next_is_in(cursor, '[', '[');

   cursor->at += has_parameters;
   while (next_is_in(cursor, ' ', has_parameters ? '?' : '/'))
      cursor->at++;
   cursor->at += next_is_in(cursor, '0', '~');
}

/* Stops early once the noise has passed `max_noise`. */
static void
read_line(struct log_cursor *cursor, struct ethosu_line *line, size_t max_noise)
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

/* The whole log */

static void
parser_init(struct ethosu_parser *parser)
{
   *parser = (struct ethosu_parser){
      .product = ETHOSU_UNKNOWN_PRODUCT,
      .report = ethosu_empty_readout(ETHOSU_PMU_REPORT),
      .kit = ethosu_empty_readout(ETHOSU_EVALUATION_KIT),
      .stack = ethosu_empty_readout(ETHOSU_LINUX_STACK),
   };
}

static void
parser_finish(struct ethosu_parser *parser)
{
   ethosu_own_lines_finish(parser);
   ethosu_pmu_report_finish(parser);
   ethosu_kit_finish(parser);
   ethosu_linux_stack_finish(parser);
}

/* Arm's driver and the evaluation kit say something about the NPU as they start. */
static void
parse_announcement(struct ethosu_parser *parser)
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
parse_line(struct ethosu_parser *parser)
{
   if (*parser->line.text && !ethosu_own_lines_parse(parser) && !ethosu_pmu_report_parse(parser) &&
       !ethosu_kit_parse(parser) && !ethosu_linux_stack_parse(parser))
      parse_announcement(parser);
}

bool
ethosu_log_recognise(const uint8_t *bytes, size_t size)
{
   struct log_cursor cursor = {bytes, bytes + size};
   struct ethosu_parser parser;

   parser_init(&parser);
   while (cursor.at < cursor.end && cursor.noise <= MAX_NOISE && !parser.has_found) {
      read_line(&cursor, &parser.line, MAX_NOISE);
      parse_line(&parser);
   }
   parser_finish(&parser);
   return parser.has_found;
}

bool
ethosu_log_read(const struct input *input, const struct ethosu_visitor *visitor,
                struct ethosu_losses *losses)
{
   struct log_cursor cursor = {input->data, input->data + input->size};
   struct ethosu_parser parser;

   parser_init(&parser);
   parser.path = input->path;
   parser.visitor = visitor;

   for (const uint8_t *kept = input->data; cursor.at < cursor.end && !parser.has_failed;) {
      read_line(&cursor, &parser.line, SIZE_MAX);
      parse_line(&parser);

      if (cursor.at - kept >= RELEASE_STEP) {
         input_release(input, kept, cursor.at - kept);
         kept = cursor.at;
      }
   }
   parser_finish(&parser);
   *losses = parser.losses;
   return !parser.has_failed;
}
