/* SPDX-License-Identifier: MIT */
#include "record/snapshots.h"

#include <pthread.h>
#include <string.h>

#include "record/child.h"
#include "record/join.h"
#include "tool.h"
#include "util/keep.h"

struct snapshots {
   const char *folder;
   const struct gt_options *options;
   pthread_t thread;

   pthread_mutex_t lock;
   pthread_cond_t changed;
   char *cause; /* of the one that is on its way */
   bool is_ending;
};

static void
save(const struct snapshots *snapshots, const char *cause)
{
   const uint64_t now = gt_now(), kept = GT_COPIES * gt_segment_length(snapshots->options);
   char *note = format("this is a snapshot, saved because %s", cause), path[PATH_MAX];

   gt_snapshot_path(path, snapshots->options->output);
   if (parts_save(snapshots->folder, path, now - MIN2(kept, now), snapshots->options->compresses,
                  note))
      gt_message("saved %s, because %s", path, cause);
   else
      gt_message("cannot write %s: %m; there is no snapshot, though %s", path, cause);
   free(note);
}

/* Allocated. NULL once the run is over. */
static char *
await_cause(struct snapshots *snapshots)
{
   pthread_mutex_lock(&snapshots->lock);
   while (!snapshots->cause && !snapshots->is_ending)
      pthread_cond_wait(&snapshots->changed, &snapshots->lock);

   const struct timespec due = gt_timespec(gt_now() + gt_snapshot_lag(snapshots->options));
   while (!snapshots->is_ending &&
          pthread_cond_clockwait(&snapshots->changed, &snapshots->lock, CLOCK_MONOTONIC, &due) == 0)
      continue;

   char *cause = snapshots->cause;
   snapshots->cause = NULL;
   pthread_mutex_unlock(&snapshots->lock);
   return cause;
}

static void *
run(void *data)
{
   struct snapshots *snapshots = data;

   for (uint64_t count = 0; count < snapshots->options->snapshot_limit; count++) {
      char *cause = await_cause(snapshots);
      if (!cause)
         return NULL;

      save(snapshots, cause);
      free(cause);
   }
   gt_message(GT_LAST_SNAPSHOT);
   return NULL;
}

struct snapshots *
snapshots_create(const char *folder, const struct gt_options *options)
{
   if (!options->takes_snapshots)
      return NULL;

   struct snapshots *snapshots = allocate(sizeof(*snapshots));
   *snapshots = (struct snapshots){folder, options, .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .changed = PTHREAD_COND_INITIALIZER};

   const int error = start_deaf_thread(&snapshots->thread, run, snapshots);
   if (!error)
      return snapshots;

   gt_message("cannot start a thread: %s; there will be no snapshots", strerror(error));
   free(snapshots);
   return NULL;
}

void
snapshots_ask(struct snapshots *snapshots, const char *cause)
{
   if (!snapshots)
      return;

   pthread_mutex_lock(&snapshots->lock);
   if (!snapshots->cause)
      snapshots->cause = format("%s", cause);
   pthread_cond_signal(&snapshots->changed);
   pthread_mutex_unlock(&snapshots->lock);
}

void
snapshots_destroy(struct snapshots *snapshots)
{
   if (!snapshots)
      return;

   pthread_mutex_lock(&snapshots->lock);
   snapshots->is_ending = true;
   pthread_cond_signal(&snapshots->changed);
   pthread_mutex_unlock(&snapshots->lock);

   pthread_join(snapshots->thread, NULL);
   free(snapshots->cause);
   free(snapshots);
}
