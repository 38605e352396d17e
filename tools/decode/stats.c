/* SPDX-License-Identifier: MIT */
#include "decode/view.h"
#include "tool.h"
#include "util/hash.h"

struct stats_view {
   struct decode_view base;
   struct decode_view *output;
   struct gt_map by_name;
   GT_ARRAY(struct command_count *) counts;
   bool has_begun, is_in_verdict;
};

static struct stats_view *
stats_of(struct stream_listing *listing)
{
   return container_of(listing, struct stats_view, base.listing);
}

static void
pass_verdict(struct stream_listing *listing, const struct stream_verdict *verdict)
{
   struct stream_listing *output = &stats_of(listing)->output->listing;

   stats_of(listing)->is_in_verdict = true;
   output->verdict(output, verdict);
}

static void
pass_fact(struct stream_listing *listing, const char *key, const char *value)
{
   struct stream_listing *output = &stats_of(listing)->output->listing;

   stats_of(listing)->has_begun = true;
   output->fact(output, key, value);
}

static void
begin_submission(struct stream_listing *listing, const char *engine, const char *title)
{
   stats_of(listing)->is_in_verdict = false;
}

static void
count_command(struct stream_listing *listing, const struct stream_dialect *dialect,
              const struct stream_command *command, bool was_running)
{
   struct stats_view *view = stats_of(listing);

   if (view->is_in_verdict) {
      view->output->listing.command(&view->output->listing, dialect, command, was_running);
      return;
   }

   const uint64_t key = gt_hash(GT_HASH_START, command->name, strlen(command->name)) | 1;
   struct command_count *count = gt_map_get(&view->by_name, key);
   if (!count) {
      count = malloc(sizeof(*count));
      need_memory(count && gt_map_put(&view->by_name, key, count) &&
                  gt_array_push(&view->counts, count));
      *count = (struct command_count){format("%s", command->name)};
   }
   count->commands++;
   count->dwords += command->count;
}

static void
pass_finding(struct stream_listing *listing, const struct stream_finding *finding)
{
   struct stats_view *view = stats_of(listing);

   view_count_finding(&view->base, finding);
   view->output->listing.finding(&view->output->listing, finding);
}

static int
most_first(const void *first, const void *second)
{
   const struct command_count *a = first, *b = second;

   if (a->commands != b->commands)
      return a->commands > b->commands ? -1 : 1;
   return strcmp(a->name, b->name);
}

static void
destroy(struct decode_view *base)
{
   struct stats_view *view = stats_of(&base->listing);
   const uint32_t count = view->counts.count;
   struct command_count *sorted = calloc(count + 1, sizeof(*sorted));

   need_memory(sorted);
   for (uint32_t i = 0; i < count; i++)
      sorted[i] = *view->counts.items[i];
   qsort(sorted, count, sizeof(*sorted), most_first);
   if (view->has_begun)
      view->output->counts(view->output, sorted, count);
   view->output->destroy(view->output);

   for (uint32_t i = 0; i < count; i++)
      free(sorted[i].name);
   free(sorted);
   gt_map_finish(&view->by_name, free);
   gt_array_finish(&view->counts);
   free(view);
}

struct decode_view *
stats_view_create(struct decode_view *output)
{
   struct stats_view *view = malloc(sizeof(*view));

   need_memory(view);
   *view = (struct stats_view){
      .base.listing = {pass_verdict, pass_fact, begin_submission, count_command, pass_finding},
      .base.destroy = destroy,
      .output = output,
   };
   return &view->base;
}
