/* SPDX-License-Identifier: MIT */

/* Records as lines. Numbers are hexadecimal, because a 64-bit division is a call to a runtime. */
#include "gt_ethosu_trace.h"

#define CRC32_POLYNOMIAL 0xedb88320u

/* The end of an inference is the longest line: ten 64-bit numbers, and seven of up to 32 bits. */
#define MAX_LINE                                                                                   \
   (sizeof(GT_ETHOSU_LINE_MARK GT_ETHOSU_LINE_VERSION " E*01234567\n") +                           \
    (GT_ETHOSU_MAX_COUNTERS + 2) * sizeof("0123456789abcdef") + 7 * sizeof("01234567"))

static char *
put_text(char *at, const char *text)
{
   while (*text)
      *at++ = *text++;
   return at;
}

static char *
put_digits(char *at, uint64_t number, unsigned digits)
{
   for (unsigned i = digits; i > 0; i--, number >>= 4)
      at[i - 1] = "0123456789abcdef"[number & 0xf];
   return at + digits;
}

static char *
put_number(char *at, char separator, uint64_t number)
{
   unsigned digits = 1;

   for (uint64_t rest = number >> 4; rest; rest >>= 4)
      digits++;
   *at++ = separator;
   return put_digits(at, number, digits);
}

static char *
start_line(const struct gt_ethosu_trace *trace, char *line, char kind)
{
   char *at = put_text(line, GT_ETHOSU_LINE_MARK GT_ETHOSU_LINE_VERSION " ");

   *at++ = kind;
   return put_number(at, ' ', trace->config->npu);
}

static void
send_line(const struct gt_ethosu_trace *trace, char *line, char *end)
{
   uint32_t crc = UINT32_MAX;

   for (const char *at = line; at < end; at++) {
      crc ^= (unsigned char)*at;
      for (unsigned bit = 0; bit < 8; bit++)
         crc = crc >> 1 ^ (crc & 1 ? CRC32_POLYNOMIAL : 0);
   }

   *end++ = '*';
   end = put_digits(end, ~crc, 8);
   *end++ = '\n';
   *end = '\0';
   trace->config->write(trace->config->user, line);
}

static char *
put_begin(const struct gt_ethosu_trace *trace, char *at, const struct gt_ethosu_record *record)
{
   at = put_number(at, ' ', trace->config->now ? trace->config->clock_hz : 0);
   at = put_number(at, ' ', trace->config->npu_hz);
   at = put_number(at, ' ', trace->pmu.config);
   for (unsigned i = 0; i < record->count; i++)
      at = put_number(at, i ? ',' : ' ', record->begin.numbers[i]);

   if (record->begin.name[0])
      *at++ = ' ';
   return put_text(at, record->begin.name);
}

static char *
put_reading(char *at, const struct gt_ethosu_record *record)
{
   at = put_number(at, ' ', record->reading.position);
   at = put_number(at, ' ', record->reading.cycles);
   for (unsigned i = 0; i < record->count; i++)
      at = put_number(at, i ? ',' : ' ', record->reading.counts[i]);

   if (record->kind == 'E') {
      at = put_number(at, ' ', record->reading.status);
      at = put_number(at, ' ', record->flags);
      at = put_number(at, ' ', record->reading.samples);
      at = put_number(at, ' ', record->reading.dropped);
   }
   return at;
}

void
gt_ethosu_trace_print(struct gt_ethosu_trace *trace)
{
   char line[MAX_LINE];

   if (!trace->config)
      return;

   /* Not what arrives meanwhile: samples may come faster than a console takes them. */
   for (const uint32_t written = trace->written; trace->printed != written;) {
      __atomic_signal_fence(__ATOMIC_SEQ_CST);
      const struct gt_ethosu_record *record = &trace->config->records[trace->read_index];
      const uint32_t next = trace->read_index + 1;

      char *at = start_line(trace, line, record->kind);
      at = put_number(at, ' ', record->inference);
      at = put_number(at, ' ', record->time);
      at = record->kind == 'B' ? put_begin(trace, at, record) : put_reading(at, record);

      __atomic_signal_fence(__ATOMIC_SEQ_CST);
      trace->read_index = next < trace->config->record_count ? next : 0;
      trace->printed++;
      send_line(trace, line, at);
   }

   const uint32_t drops = trace->dropped - trace->printed_drops;
   if (drops) {
      trace->printed_drops += drops;
      send_line(trace, line, put_number(start_line(trace, line, 'D'), ' ', drops));
   }
}
