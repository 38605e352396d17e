/* SPDX-License-Identifier: MIT */
#include "util/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#include "util/hash.h"
#include "util/shield.h"

void
gt_text_escape(char *out, size_t size, const char *text)
{
   const char *const end = text + strlen(text);
   size_t used = 0;

   while (text < end && used + sizeof("\\xNN") <= size) {
      wchar_t character;
      const size_t length = mbrtowc(&character, text, end - text, &(mbstate_t){0});

      if (length <= 4 && iswprint(character) && !gt_reorders_text(character)) {
         memcpy(out + used, text, length);
         used += length;
         text += length;
      } else {
         used += snprintf(out + used, size - used, "\\x%02x", (unsigned char)*text++);
      }
   }
   out[used] = '\0';
}

static void GT_PRINTF(2, 0) write_line(const char *prefix, const char *format, va_list arguments)
{
   const int program_errno = errno;
   char text[1024], line[2048];
   const size_t start = stpcpy(line, prefix) - line;

   vsnprintf(text, sizeof(text), format, arguments);
   gt_text_escape(line + start, sizeof(line) - start, text);
   const size_t length = strlen(line);
   line[length] = '\n';

   /* Not through stderr's FILE: the traced program may be holding its lock. */
   gt_write_shielded(STDERR_FILENO, line, length + 1);
   errno = program_errno;
}

void
gt_message(const char *format, ...)
{
   va_list arguments;

   va_start(arguments, format);
   write_line("gputap: ", format, arguments);
   va_end(arguments);
}

void
gt_debug(const char *format, ...)
{
   const char *setting = getenv("GPUTAP_DEBUG");
   char prefix[48];
   va_list arguments;

   if (!setting || !*setting || strcmp(setting, "0") == 0)
      return;

   snprintf(prefix, sizeof(prefix), "gputap: debug [%d]: ", getpid());
   va_start(arguments, format);
   write_line(prefix, format, arguments);
   va_end(arguments);
}

size_t
gt_text_prefix(const char *text, size_t limit)
{
   size_t length = strnlen(text, limit);
   while (length && (text[length] & 0xc0) == 0x80)
      length--;
   return length;
}

size_t
gt_text_fit(char *out, size_t size, const char *text)
{
   const size_t length = strlen(text);
   char mark[GT_LEAST_FIT];

   if (length < size)
      return (char *)mempcpy(out, text, length + 1) - 1 - out;

   const unsigned hash = gt_hash(GT_HASH_START, text, length) >> 20 & 0xffffff;
   const size_t mark_size = snprintf(mark, sizeof(mark), "\u2026%06x", hash) + 1;
   const size_t kept = gt_text_prefix(text, size - mark_size);

   assert(size >= sizeof(mark));
   memcpy(mempcpy(out, text, kept), mark, mark_size);
   return kept + mark_size - 1;
}
