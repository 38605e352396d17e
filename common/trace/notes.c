/* SPDX-License-Identifier: MIT */

/* Notes: text for the user, in the trace. */
#include "trace/notes.h"

#include <stdarg.h>
#include <string.h>

#include "trace/records.h"
#include "util/hash.h"

/* Of labels that were never ended. A program may leak a new name in every frame. */
#define MAX_NAMED 8

static _Atomic uint64_t named[MAX_NAMED + 1]; /* hashes; the last stands for all others */

void
gt_notes_init(void)
{
   for (unsigned i = 0; i <= MAX_NAMED; i++)
      named[i] = 0;
}

void
gt_record_note(const char *format, ...)
{
   char text[512];
   va_list arguments;

   va_start(arguments, format);
   vsnprintf(text, sizeof(text), format, arguments);
   va_end(arguments);

   struct gt_name *name = gt_name_get(text);
   if (name)
      gt_record_named_note(name);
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
