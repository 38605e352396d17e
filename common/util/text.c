/* SPDX-License-Identifier: MIT */
#include "util/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#include "util/shield.h"

void
gt_text_escape(char *out, size_t size, const char *text)
{
   const char *const end = text + strlen(text);
   size_t used = 0;

   while (text < end && used + sizeof("\\xNN") <= size) {
      wchar_t character;
      const size_t length = mbrtowc(&character, text, end - text, &(mbstate_t){0});

      if (length <= 4 && iswprint(character)) {
         memcpy(out + used, text, length);
         used += length;
         text += length;
      } else {
         used += snprintf(out + used, size - used, "\\x%02x", (unsigned char)*text++);
      }
   }
   out[used] = '\0';
}

void
gt_message(const char *format, ...)
{
   const int program_errno = errno;
   char text[1024], line[2048] = "gputap: ";
   const size_t prefix = strlen(line);
   va_list arguments;

   va_start(arguments, format);
   vsnprintf(text, sizeof(text), format, arguments);
   va_end(arguments);

   gt_text_escape(line + prefix, sizeof(line) - prefix, text);
   const size_t length = strlen(line);
   line[length] = '\n';

   /* Not through stderr's FILE: the traced program may be holding its lock. */
   gt_write_shielded(STDERR_FILENO, line, length + 1);
   errno = program_errno;
}

size_t
gt_text_prefix(const char *text, size_t limit)
{
   size_t length = strnlen(text, limit);
   while (length && (text[length] & 0xc0) == 0x80)
      length--;
   return length;
}
