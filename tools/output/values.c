/* SPDX-License-Identifier: MIT */
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <string.h>
#include <wchar.h>

#include "output/content.h"
#include "tool.h"

#define FIGURE(...)                                                                                \
   __extension__({                                                                                 \
      struct figure figure;                                                                        \
      snprintf(figure.chars, sizeof(figure.chars), __VA_ARGS__);                                   \
      figure;                                                                                      \
   })

static struct figure
scaled(uint64_t number, double step, const char *const *units)
{
   double value = (double)number;
   unsigned unit = 0;

   for (; value >= step - 0.005 && units[unit + 1]; unit++)
      value /= step;
   return FIGURE("%.*f %s", unit ? 2 : 0, value, units[unit]);
}

static const char *const time_units[] = {"ns", "us", "ms", "s", NULL};

/* Two decimals of a second would not tell frames apart. */
static struct figure
moment(uint64_t ns)
{
   if (ns >= 1000000000)
      return FIGURE("%" PRIu64 ".%05" PRIu64 " s", ns / 1000000000, ns % 1000000000 / 10000);

   const uint64_t step = ns >= 1000000 ? 10000 : ns >= 1000 ? 10 : 1;
   return scaled(ns / step * step, 1000, time_units);
}

struct figure
figure_for_people(enum value_type type, struct value value)
{
   static const char *const sizes[] = {"B", "KiB", "MiB", "GiB", "TiB", NULL};
   static const char *const rates[] = {"B/s", "kB/s", "MB/s", "GB/s", "TB/s", NULL};

   if (!value.known)
      return FIGURE("-");

   switch (type) {
   case VALUE_NS:
      return scaled(value.number, 1000, time_units);
   case VALUE_MOMENT:
      return moment(value.number);
   case VALUE_BYTES:
      return scaled(value.number, 1024, sizes);
   case VALUE_BYTE_RATE:
      return scaled(value.number, 1000, rates);
   case VALUE_CHANGE:
      return FIGURE("%+.1f%%", CLAMP(100 * value.real, -1e24, 1e24));
   case VALUE_MARGIN:
      return value.real < 9.99 ? FIGURE("%.1f%%", 100 * value.real) : FIGURE(">999%%");
   case VALUE_FLAG:
      return FIGURE("%s", value.number ? "yes" : "no");
   case VALUE_REAL:
      return fabs(value.real) >= 0.1 && fabs(value.real) < 1e15 ? FIGURE("%.2f", value.real)
                                                                : FIGURE("%.2g", value.real);
   case VALUE_SHARE:
      return FIGURE("%.1f%%", CLAMP(100 * value.real, -1e24, 1e24));
   default:
      return figure_for_scripts(type, value);
   }
}

struct figure
figure_for_scripts(enum value_type type, struct value value)
{
   if (is_real(type))
      return FIGURE("%.15g", value.real);
   if (type == VALUE_FLAG)
      return FIGURE("%s", value.number ? "true" : "false");
   return FIGURE(type == VALUE_ADDRESS ? "0x%" PRIx64 : "%" PRIu64, value.number);
}

char *
text_for_terminal(const char *text)
{
   const size_t size = (strlen(text) + 1) * sizeof("\\xNN");
   char *copy = allocate(size);

   gt_text_escape(copy, size, text);
   return copy;
}

char *
text_as_utf8(const char *text, bool keep_ascii_controls)
{
   static locale_t utf8;
   if (!utf8)
      utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);

   const char *const end = text + strlen(text);
   char *const copy = allocate((end - text) * strlen("\\xNN") + 1), *out = copy;
   const locale_t previous = uselocale(utf8);

   while (text < end) {
      wchar_t character = 0;
      const size_t length = mbrtowc(&character, text, end - text, &(mbstate_t){0});
      const bool is_control =
         character < 0x20 ? !keep_ascii_controls : character >= 0x7f && character < 0xa0;

      if (length <= 4 && character <= 0x10ffff && !is_control && !gt_reorders_text(character)) {
         out = mempcpy(out, text, length);
         text += length;
      } else {
         out += sprintf(out, "\\x%02x", (unsigned char)*text++);
      }
   }
   uselocale(previous);
   return copy;
}
