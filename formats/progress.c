/* SPDX-License-Identifier: MIT */
#include "formats/progress.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "clock/host.h"
#include "util/macros.h"

#define FIRST_AFTER_NS (250 * GT_MS)
#define THEN_EVERY_NS (100 * GT_MS)

static struct {
   bool enabled;
   const char *verb;
   uint64_t total;
   _Atomic uint64_t done, due;
   atomic_bool shown;
} progress;

void
progress_enable(void)
{
   /* A job in the background would write over the prompt. */
   progress.enabled = isatty(STDERR_FILENO) && tcgetpgrp(STDERR_FILENO) == getpgrp();
}

void
progress_expect(const char *verb, uint64_t size)
{
   if (!progress.verb)
      progress.due = gt_now() + FIRST_AFTER_NS;
   progress.verb = verb;
   progress.total += size;
}

/* The cursor goes back to the start, where a message or the next line covers this one. */
static void
show(const char *text)
{
   dprintf(STDERR_FILENO, "%-27s\r", text);
}

void
progress_advance(uint64_t size)
{
   if (!progress.enabled || !progress.verb)
      return;

   const uint64_t done = atomic_fetch_add(&progress.done, size) + size, now = gt_now();
   uint64_t due = progress.due;
   if (now < due || !atomic_compare_exchange_strong(&progress.due, &due, now + THEN_EVERY_NS))
      return;

   char text[64];
   if (progress.total)
      snprintf(text, sizeof(text), "gputap: %s %u%%", progress.verb,
               (unsigned)(100 * MIN2(done, progress.total) / progress.total));
   else
      snprintf(text, sizeof(text), "gputap: %s %u MiB", progress.verb, (unsigned)(done >> 20));
   show(text);
   progress.shown = true;
}

void
progress_end(void)
{
   if (progress.shown)
      show("");
   progress.shown = false;
   progress.verb = NULL;
   progress.total = 0;
   progress.done = 0;
}
