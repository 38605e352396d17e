/* SPDX-License-Identifier: MIT */

/*
 * Builds the text of a command. printf() would take most of a listing's time.
 * All zeroes is empty; gt_array_finish(&detail->text) frees it.
 */
#pragma once

#include "formats/stream/input.h"
#include "util/array.h"

struct stream_detail {
   GT_ARRAY(char) text;
};

static inline void
detail_add_bytes(struct stream_detail *detail, const char *bytes, size_t size)
{
   need_memory(gt_array_reserve(&detail->text, size + 1));
   memcpy(detail->text.items + detail->text.count, bytes, size);
   detail->text.count += size;
}

static inline void
detail_add(struct stream_detail *detail, const char *text)
{
   detail_add_bytes(detail, text, strlen(text));
}

/* Each adds `before`, and then the number. */
void detail_add_digits(struct stream_detail *detail, const char *before, uint64_t value,
                       unsigned hex_digits);
void detail_add_hex(struct stream_detail *detail, const char *before, uint64_t value);
void detail_add_address(struct stream_detail *detail, const char *before, uint64_t address);
void detail_add_number(struct stream_detail *detail, const char *before, uint64_t value);

/* Each dword, after a space. */
void detail_add_dwords(struct stream_detail *detail, const uint32_t *dwords, uint32_t count);

/* " groups=XxYxZ" */
void detail_add_groups(struct stream_detail *detail, uint32_t x, uint32_t y, uint32_t z);

/* Valid until the next change. */
const char *detail_string(struct stream_detail *detail);
