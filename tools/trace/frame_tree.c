/* SPDX-License-Identifier: MIT */
#include "trace/frame_tree.h"

#include <inttypes.h>
#include <string.h>

#include "tool.h"
#include "trace/split.h"
#include "trace/tables.h"

#define MAX_EVENTS 50000
#define MAX_DEPTH 512

/* A thread or a queue. The kind is its track, or its process's sequence. */
struct tree_root {
   struct row_key key;
   const struct summary_process *process;
   bool is_thread;
};

struct tree_event {
   const struct tree_root *root;
   enum gt_stage stage; /* GT_STAGE_COUNT for a call */
   uint32_t arrival;
   uint64_t start, end;
   const char *name, *size; /* the size may be NULL */
};

struct frame_tree {
   struct summary *summary;
   uint64_t number;
   struct table *frames;
   uint64_t found, least, most; /* frames of that number, and the range of all numbers */

   struct tally threads, queues, texts;
   GT_ARRAY(struct tree_event) events;
   uint64_t left_out;
};

/* Gathering */

static const struct summary_process *
process_in_frame(const struct frame_tree *tree, const struct gt_read_process *of,
                 struct work_origin origin)
{
   const struct summary_process *process = summary_find_process(tree->summary, of);
   const struct indexed_frame *frame = process ? frame_index_find(&process->frames, origin) : NULL;

   return frame && frame->number == tree->number ? process : NULL;
}

static bool
has_room(struct frame_tree *tree)
{
   tree->left_out += tree->events.count == MAX_EVENTS;
   return tree->events.count < MAX_EVENTS;
}

static const char *
keep_text(struct frame_tree *tree, const char *text)
{
   const struct row_key *row =
      text ? tally_get_or_others(&tree->texts, 0, text, sizeof(*row)) : NULL;
   return row ? row->name : NULL;
}

static void
gather_slice(void *data, const struct gt_read_slice *slice)
{
   struct frame_tree *tree = data;
   const struct filter *filter = &tree->summary->filter;
   const struct summary_process *process =
      process_in_frame(tree, slice->process, origin_of_slice(slice));

   if (!process || !filter_takes_queue(filter, slice) || !filter_takes_name(filter, slice->name) ||
       !has_room(tree))
      return;

   struct tree_root *root =
      tally_get(&tree->queues, slice->process->sequence, slice->queue, sizeof(*root));
   char room[GT_READ_MAX_TEXT];
   const struct tree_event event = {
      root,
      slice->stage,
      tree->events.count,
      slice->start,
      slice->start + slice->duration,
      keep_text(tree, slice->name),
      slice->unfinished ? "unfinished"
      : slice->untimed  ? "untimed"
                        : keep_text(tree, size_of_slice(slice, room)),
   };

   root->process = process;
   need_memory(gt_array_push(&tree->events, event));
}

static void
gather_call(void *data, const struct gt_read_span *call)
{
   struct frame_tree *tree = data;
   const struct summary_process *process =
      process_in_frame(tree, call->process, (struct work_origin){call->start});

   if (!process || !filter_takes_name(&tree->summary->filter, call->name) || !has_room(tree))
      return;

   char *name =
      format("%s%s%u", call->track->name, *call->track->name ? " " : "", call->track->tid);
   struct tree_root *root = tally_get(&tree->threads, call->track->uuid, name, sizeof(*root));
   const struct tree_event event = {
      root,
      GT_STAGE_COUNT,
      tree->events.count,
      call->start,
      call->start + call->duration,
      keep_text(tree, call->name),
   };

   root->process = process;
   root->is_thread = true;
   need_memory(gt_array_push(&tree->events, event));
   free(name);
}

static void
gather_frame(void *data, const struct gt_read_span *frame)
{
   struct frame_tree *tree = data;
   const struct summary_process *process = summary_find_process(tree->summary, frame->process);
   const struct indexed_frame *indexed =
      process ? frame_index_find(&process->frames, (struct work_origin){frame->start}) : NULL;

   if (!indexed || indexed->start != frame->start ||
       indexed[1].start != frame->start + frame->duration)
      return;

   tree->least = MIN2(tree->least, frame->number);
   tree->most = MAX2(tree->most, frame->number);
   if (frame->number == tree->number) {
      const struct value values[] = {
         NUMBER_VALUE(frame->number),
         NUMBER_VALUE(excess_of(frame->start, tree->summary->origin)),
         NUMBER_VALUE(frame->duration),
         NUMBER_IF_ANY(frame->swapchain),
         PROCESS_VALUES(tree->summary, process),
      };
      table_add_row(tree->frames, values);
      tree->found++;
   }
}

/* Printing */

/* What holds comes before what it holds. Of two equal labels the outer one ended last. */
static int
compare_events(const void *left, const void *right)
{
   const struct tree_event *a = left, *b = right;

   if (a->root->process != b->root->process)
      return order_of(a->root->process->key.index, b->root->process->key.index);
   if (a->root->is_thread != b->root->is_thread)
      return b->root->is_thread - a->root->is_thread;
   if (a->root != b->root)
      return order_of(a->root->key.index, b->root->key.index);
   if (a->start != b->start)
      return order_of(a->start, b->start);
   if (a->end != b->end)
      return order_of(b->end, a->end);
   if (a->stage != b->stage)
      return order_of(a->stage, b->stage);
   return a->stage == GT_STAGE_LABEL ? order_of(b->arrival, a->arrival)
                                     : order_of(a->arrival, b->arrival);
}

static bool
holds(const struct tree_event *outer, const struct tree_event *inner)
{
   return outer->root == inner->root && inner->end <= outer->end;
}

static void
add_event(struct table *table, const struct summary *summary, const struct tree_event *event,
          const char *stage, unsigned depth)
{
   char *shown = indented(event->name, depth);
   const struct value values[] = {
      NUMBER_VALUE(excess_of(event->start, summary->origin)),
      NUMBER_VALUE(event->end - event->start),
      NUMBER_VALUE(depth),
      TEXT_VALUE(stage),
      TEXT_VALUE(event->name),
      TEXT_VALUE(shown),
      TEXT_VALUE(event->size),
      TEXT_VALUE(event->root->key.name),
      NUMBER_VALUE(event->root->process->pid),
   };

   table_add_row(table, values);
   free(shown);
}

static void
add_root(struct table *table, const struct frame_tree *tree, const struct tree_event *first)
{
   const struct tree_event *const end = tree->events.items + tree->events.count;
   struct tree_event whole = {first->root, .start = first->start, .name = first->root->key.name};

   for (const struct tree_event *at = first; at < end && at->root == first->root; at++)
      whole.end = MAX2(whole.end, at->end);
   add_event(table, tree->summary, &whole, first->root->is_thread ? "thread" : "queue", 0);
}

static void
add_events(struct table *table, const struct frame_tree *tree)
{
   const struct tree_event *open[MAX_DEPTH];
   unsigned depth = 0;

   gt_array_foreach(event, &tree->events) {
      if (event == tree->events.items || event[-1].root != event->root)
         add_root(table, tree, event);
      while (depth && !holds(open[depth - 1], event))
         depth--;

      add_event(table, tree->summary, event,
                event->root->is_thread ? "call" : gt_stage_name(event->stage), depth + 1);
      if ((is_container(event->stage) || event->stage == GT_STAGE_PASS) && depth < MAX_DEPTH)
         open[depth++] = event;
   }
}

static void
say_not_found(const struct frame_tree *tree, const char *path)
{
   if (tree->least > tree->most)
      gt_message("--frame: %s has no frames; --table slices lists its work", path);
   else
      gt_message("--frame %" PRIu64 ": %s has no such frame; its frames run from %" PRIu64
                 " to %" PRIu64,
                 tree->number, path, tree->least, tree->most);
}

bool
describe_frame_tree(struct document *document, const struct input *input, struct summary *summary)
{
   static const struct gt_trace_visitor visitor = {
      .slice = gather_slice,
      .call = gather_call,
      .frame = gather_frame,
   };
   static const struct column frame_columns[] = {
      {"number", "frame", VALUE_COUNT},
      {"start_ns", "at", VALUE_MOMENT},
      {"duration_ns", "length", VALUE_NS},
      {"swapchain", "swapchain", VALUE_COUNT},
      PROCESS_COLUMNS,
   };
   static const struct column columns[] = {
      {"start_ns", "at", VALUE_MOMENT}, {"duration_ns", "length", VALUE_NS},
      {"depth", NULL, VALUE_COUNT},     {"stage", "stage", VALUE_TEXT},
      {"name", NULL, VALUE_TEXT},       {NULL, "name", VALUE_TEXT},
      {"size", "", VALUE_TEXT},         {"track", NULL, VALUE_TEXT},
      {"pid", NULL, VALUE_COUNT},
   };
   struct frame_tree tree = {
      .summary = summary,
      .number = summary->filter.options->frame,
      .least = UINT64_MAX,
      .texts.max_size = 4u << 20,
   };
   struct table *table =
      ADD_TABLE(document, "frame", "The frame's calls, and the work that they submitted", columns);

   tree.frames = ADD_TABLE(document, "frame_span", "The frame", frame_columns);
   input_expect_another_pass(input);
   const bool read = gt_trace_read_from(input, &visitor, &tree, &(struct gt_packets_result){0});
   if (read && !tree.found)
      say_not_found(&tree, input->path);

   SORT_ARRAY(&tree.events, compare_events);
   add_events(table, &tree);
   if (tree.left_out)
      document_add_caveat(document,
                          "note: the frame has %" PRIu64 " more events, which --table slices lists",
                          tree.left_out);

   gt_array_finish(&tree.events);
   tally_finish(&tree.threads, NULL);
   tally_finish(&tree.queues, NULL);
   tally_finish(&tree.texts, NULL);
   return read && tree.found;
}
