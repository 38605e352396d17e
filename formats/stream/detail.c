/* SPDX-License-Identifier: MIT */
#include "formats/stream/detail.h"

#include "formats/stream/walk.h"

void
detail_add_digits(struct stream_detail *detail, const char *before, uint64_t value,
                  unsigned hex_digits)
{
   char text[2 + 16] = "0x";

   for (unsigned i = hex_digits; i--; value >>= 4)
      text[2 + i] = "0123456789abcdef"[value & 0xf];
   detail_add(detail, before);
   detail_add_bytes(detail, text, 2 + hex_digits);
}

void
detail_add_hex(struct stream_detail *detail, const char *before, uint64_t value)
{
   detail_add_digits(detail, before, value, DIV_ROUND_UP(64 - __builtin_clzll(value | 1), 4));
}

void
detail_add_address(struct stream_detail *detail, const char *before, uint64_t address)
{
   detail_add_digits(detail, before, address, STREAM_ADDRESS_DIGITS);
}

void
detail_add_number(struct stream_detail *detail, const char *before, uint64_t value)
{
   char text[20], *first = text + sizeof(text);

   do
      *--first = "0123456789"[value % 10];
   while (value /= 10);
   detail_add(detail, before);
   detail_add_bytes(detail, first, text + sizeof(text) - first);
}

void
detail_add_dwords(struct stream_detail *detail, const uint32_t *dwords, uint32_t count)
{
   for (uint32_t i = 0; i < count; i++)
      detail_add_hex(detail, " ", dwords[i]);
}

void
detail_add_groups(struct stream_detail *detail, uint32_t x, uint32_t y, uint32_t z)
{
   detail_add_number(detail, " groups=", x);
   detail_add_number(detail, "x", y);
   detail_add_number(detail, "x", z);
}

const char *
detail_string(struct stream_detail *detail)
{
   need_memory(gt_array_reserve(&detail->text, 1));
   detail->text.items[detail->text.count] = '\0';
   return detail->text.items;
}
