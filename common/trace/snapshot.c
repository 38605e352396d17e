/* SPDX-License-Identifier: MIT */
#include "trace/snapshot.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "trace/recorder.h"
#include "util/text.h"

static struct {
   const struct gt_options *options;
   const struct gt_file *file;
   _Atomic uint64_t due; /* 0: none is on its way */
   uint64_t saved;
   struct timespec touched;
} snapshots;

/* Whether the trigger file has appeared or changed since the last call. */
static bool
was_touched(void)
{
   const char *path = snapshots.options->snapshot_on.file;
   const struct timespec before = snapshots.touched;
   struct stat status;

   if (!*path || stat(path, &status) != 0)
      return false;

   snapshots.touched = status.st_ctim;
   return status.st_ctim.tv_sec != before.tv_sec || status.st_ctim.tv_nsec != before.tv_nsec;
}

void
gt_snapshots_init(const struct gt_options *options, const struct gt_file *file)
{
   snapshots.options = options;
   snapshots.file = file;
   snapshots.due = snapshots.saved = 0;
   was_touched();
}

void
gt_snapshot_ask(const char *format, ...)
{
   struct gt_mailbox *mailbox = gt_recorder.mailbox;
   va_list arguments;

   if (!atomic_compare_exchange_strong(&snapshots.due, &(uint64_t){0},
                                       gt_now() + gt_snapshot_lag(snapshots.options)))
      return;

   va_start(arguments, format);
   vsnprintf(mailbox->snapshot_cause, sizeof(mailbox->snapshot_cause), format, arguments);
   va_end(arguments);
   mailbox->snapshots++;
}

/* The link goes on growing until a newer copy takes the file's name. */
static void
save(void)
{
   const char *cause = gt_recorder.mailbox->snapshot_cause;
   char path[PATH_MAX];

   gt_snapshot_path(path, snapshots.file->path);
   if (link(snapshots.file->path, path) != 0)
      gt_message("cannot create %s: %m; there is no snapshot, though %s", path, cause);
   else
      gt_message("saved %s, because %s", path, cause);

   if (++snapshots.saved == snapshots.options->snapshot_limit)
      gt_message(GT_LAST_SNAPSHOT);
}

void
gt_snapshots_poll(bool is_last)
{
   if (was_touched())
      gt_snapshot_ask("%.200s was touched", basename(snapshots.options->snapshot_on.file));

   const uint64_t due = snapshots.due;
   if (!due || (!is_last && gt_now() < due))
      return;

   if (!*snapshots.file->parts && snapshots.saved < snapshots.options->snapshot_limit)
      save();
   snapshots.due = 0;
}
