/* SPDX-License-Identifier: MIT */

/* Notes on labels that were never ended. A program may leak a new name in every frame. */
#include <string.h>

#include "trace/label.h"
#include "trace/trace.h"
#include "util/hash.h"

#define MAX_NAMED 8

static _Atomic uint64_t named[MAX_NAMED + 1]; /* hashes; the last stands for all others */

void
gt_labels_init(void)
{
   for (unsigned i = 0; i <= MAX_NAMED; i++)
      named[i] = 0;
}

void
gt_record_open_label(const char *text)
{
   const uint64_t hash = gt_hash(GT_HASH_START, text, strlen(text));

   for (unsigned i = 0; i < MAX_NAMED; i++) {
      uint64_t held = 0;

      if (atomic_compare_exchange_strong(&named[i], &held, hash))
         gt_record_note("the label \"%.200s\" was begun and never ended, so it has no slice", text);
      if (!held || held == hash)
         return;
   }
   if (!atomic_exchange(&named[MAX_NAMED], hash))
      gt_record_note("more labels were never ended than are named here");
}
