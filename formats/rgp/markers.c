/* SPDX-License-Identifier: MIT */
#include "formats/rgp/markers.h"

#include "formats/rgp/support.h"

/* A longer text means that the dword was no length. */
#define MAX_TEXT_BYTES (1u << 20)

static uint32_t
first_length(uint32_t dword)
{
   static const uint8_t lengths[16] = {3, 4, 3, 2, 2, 1, 1, 1, 1, 2, 1, 1, 3, 1, 1, 1};
   const unsigned type = tt_bits(dword, 3, 0);

   if (type == TT_MARKER_USER)
      return tt_bits(dword, 19, 12) == TT_USER_POP ? 1 : 2;

   const bool has_grid = type == TT_MARKER_EVENT && dword >> 31;
   return lengths[type] + 3 * has_grid + tt_bits(dword, 6, 4);
}

enum tt_marker_state
tt_marker_feed(struct tt_marker *marker, uint32_t dword, bool is_second_register)
{
   if (marker->count == marker->length) {
      /* A packet holds two dwords at most, and always starts at the first register. */
      if (is_second_register)
         return TT_MARKER_BROKEN;

      marker->type = tt_bits(dword, 3, 0);
      marker->count = 0;
      marker->length = first_length(dword);
   } else if (marker->type == TT_MARKER_USER && marker->count == 1) {
      if (dword > MAX_TEXT_BYTES) {
         marker->length = marker->count;
         return TT_MARKER_BROKEN;
      }
      marker->length += DIV_ROUND_UP(dword, 4);
   }

   if (marker->count < ARRAY_SIZE(marker->dwords))
      marker->dwords[marker->count] = dword;
   return ++marker->count == marker->length ? TT_MARKER_COMPLETE : TT_MARKER_PARTIAL;
}

char *
tt_marker_text(const struct tt_marker *marker)
{
   const unsigned size = MIN2(marker->dwords[1], TT_MAX_LABEL_BYTES);
   char *text = tt_allocate(size + 1, 1);

   for (unsigned i = 0; i < size; i++)
      text[i] = (char)(marker->dwords[2 + i / 4] >> i % 4 * 8);
   return text;
}

static const struct tt_call calls[] = {
   [0] = {"draw", TT_EVENT_DRAW},
   [1] = {"draw indexed", TT_EVENT_DRAW},
   [2] = {"draw indirect", TT_EVENT_DRAW},
   [3] = {"draw indexed indirect", TT_EVENT_DRAW},
   [4] = {"draw indirect count", TT_EVENT_DRAW},
   [5] = {"draw indexed indirect count", TT_EVENT_DRAW},
   [6] = {"dispatch", TT_EVENT_DISPATCH},
   [7] = {"dispatch indirect", TT_EVENT_DISPATCH},
   [8] = {"copy buffer", TT_EVENT_TRANSFER},
   [9] = {"copy image", TT_EVENT_TRANSFER},
   [10] = {"blit image", TT_EVENT_TRANSFER},
   [11] = {"copy buffer to image", TT_EVENT_TRANSFER},
   [12] = {"copy image to buffer", TT_EVENT_TRANSFER},
   [13] = {"update buffer", TT_EVENT_TRANSFER},
   [14] = {"fill buffer", TT_EVENT_TRANSFER},
   [15] = {"clear colour image", TT_EVENT_TRANSFER},
   [16] = {"clear depth image", TT_EVENT_TRANSFER},
   [17] = {"clear attachments", TT_EVENT_TRANSFER},
   [18] = {"resolve image", TT_EVENT_TRANSFER},
   [19] = {"wait events", TT_EVENT_OTHER},
   [20] = {"layout transition", TT_EVENT_OTHER},
   [21] = {"reset query pool", TT_EVENT_OTHER},
   [22] = {"copy query results", TT_EVENT_TRANSFER},
   [23] = {"render pass colour clear", TT_EVENT_TRANSFER},
   [24] = {"render pass depth clear", TT_EVENT_TRANSFER},
   [25] = {"render pass resolve", TT_EVENT_TRANSFER},
   [26] = {"internal", TT_EVENT_OTHER},
   [27] = {"draw indirect count", TT_EVENT_DRAW},
   [28] = {"draw indexed indirect count", TT_EVENT_DRAW},
   [30] = {"trace rays", TT_EVENT_DISPATCH},
   [31] = {"trace rays indirect", TT_EVENT_DISPATCH},
   [32] = {"build acceleration structures", TT_EVENT_OTHER},
   [33] = {"build acceleration structures indirect", TT_EVENT_OTHER},
   [34] = {"copy acceleration structure", TT_EVENT_TRANSFER},
   [35] = {"copy acceleration structure to memory", TT_EVENT_TRANSFER},
   [36] = {"copy memory to acceleration structure", TT_EVENT_TRANSFER},
   [41] = {"draw mesh tasks", TT_EVENT_DRAW},
   [42] = {"draw mesh tasks indirect count", TT_EVENT_DRAW},
   [43] = {"draw mesh tasks indirect", TT_EVENT_DRAW},
};

struct tt_call
tt_call_find(uint32_t number, bool has_grid)
{
   /* tinygrad leaves the call of a dispatch at 0. No plain draw has a grid. */
   if (number == 0 && has_grid)
      return calls[6];
   if (number < ARRAY_SIZE(calls) && calls[number].name)
      return calls[number];
   return (struct tt_call){"unknown call", has_grid ? TT_EVENT_DISPATCH : TT_EVENT_OTHER};
}
