/* SPDX-License-Identifier: MIT */
#include "trace/labels.h"

#include <string.h>

#include "tool.h"

#define NODE_BYTES (2u << 20)
#define NAME_BYTES (4u << 20)
#define QUEUE_BYTES (1u << 20)
#define MAX_LATE 32768
#define MAX_DEPTH 512
#define MAX_STEPS_BACK 8

struct held_slice {
   const char *name;
   uint64_t start, duration, bytes, arrival;
   enum gt_stage stage;
   bool approximate, untimed;
   uint8_t launch[48]; /* encoded */
   uint8_t launch_size;
};

struct enclosing_label {
   uint64_t end;
   struct label_node *node;
};

/* Says how far a pass has come. Both passes see the same slices, and so agree on it. */
struct label_progress {
   uint64_t arrivals;
   uint64_t released_before, next_release, latest_start;
   uint32_t late_count;
};

/* The kind is its process's sequence. */
struct label_queue {
   struct row_key key;
   struct label_progress preview, progress;
   GT_ARRAY(struct held_slice) held;
   bool is_unsorted;
   GT_ARRAY(struct held_slice) late; /* latest start first, in the second pass */
   GT_ARRAY(struct enclosing_label) open;
};

void
labels_init(struct labels *labels, const struct filter *filter, label_visitor *visit, void *data)
{
   *labels = (struct labels){
      .filter = filter,
      .visit = visit,
      .data = data,
      .needs_second_pass = visit,
      .nodes.max_size = NODE_BYTES,
      .names.max_size = NAME_BYTES,
      .queues.max_size = QUEUE_BYTES,
   };
}

char *
label_path(const struct label_node *node)
{
   char *path = format("%s", node->key.name), fitted[GT_READ_MAX_TEXT];

   for (node = node->parent; node; node = node->parent) {
      char *longer = format("%s > %s", node->key.name, path);

      gt_text_fit(fitted, sizeof(fitted), longer);
      free(longer);
      free(path);
      path = format("%s", fitted);
   }
   return path;
}

/* In the order of their starts */

static uint64_t
end_of(const struct held_slice *slice)
{
   return slice->start + slice->duration;
}

/* What holds comes before what it holds. Of two equal labels the outer one ended last. */
static int
compare_held(const void *left, const void *right)
{
   const struct held_slice *a = left, *b = right;

   if (a->start != b->start)
      return order_of(a->start, b->start);
   if (a->duration != b->duration)
      return order_of(b->duration, a->duration);
   if (a->stage != b->stage)
      return order_of(a->stage, b->stage);
   return order_of(b->arrival, a->arrival);
}

static int
compare_held_falling(const void *a, const void *b)
{
   return -compare_held(a, b);
}

static void
open_label(struct labels *labels, struct label_queue *queue, struct label_node *parent,
           const struct held_slice *label)
{
   struct label_node *node = tally_get_or_others(&labels->nodes, parent ? parent->key.index + 1 : 0,
                                                 label->name, sizeof(*node));

   node->parent = parent;
   node->depth = parent ? parent->depth + 1 : 0;
   if (filter_takes_time(labels->filter, label->start)) {
      node->count++;
      node->total_ns = add_counts(node->total_ns, label->duration);
      node->max_ns = MAX2(node->max_ns, label->duration);
      if (parent)
         parent->inner_ns = add_counts(parent->inner_ns, label->duration);
   }
   if (queue->open.count < MAX_DEPTH)
      need_memory(gt_array_push(&queue->open, (struct enclosing_label){end_of(label), node}));
}

static const char *
path_of(struct labels *labels, const struct label_node *node)
{
   if (node != labels->latest_node) {
      free(labels->latest_path);
      labels->latest_path = node ? label_path(node) : NULL;
      labels->latest_node = node;
   }
   return labels->latest_path;
}

static void
visit_held(struct labels *labels, const struct held_slice *held, const struct label_node *parent)
{
   const struct gt_read_slice slice = {
      .stage = held->stage,
      .name = held->name,
      .start = held->start,
      .duration = held->duration,
      .bytes = held->bytes,
      .approximate = held->approximate,
      .untimed = held->untimed,
      .encoded_launch = {held->launch, held->launch + held->launch_size},
   };
   labels->visit(labels->data, &slice, path_of(labels, parent));
}

static void
place(struct labels *labels, struct label_queue *queue, const struct held_slice *slice)
{
   uint32_t depth = queue->open.count;

   while (depth && queue->open.items[depth - 1].end < end_of(slice))
      depth--;

   struct label_node *parent = depth ? queue->open.items[depth - 1].node : NULL;
   if (labels->visit)
      visit_held(labels, slice, parent);

   /* A command buffer may reach out of a label that goes on. */
   if (slice->stage == GT_STAGE_LABEL) {
      queue->open.count = depth;
      open_label(labels, queue, parent, slice);
   }
}

/* Most labels belong just a few places before the end, which spares a sort. */
static void
insert_held(struct label_queue *queue, const struct held_slice *held)
{
   need_memory(gt_array_reserve(&queue->held, 1));

   struct held_slice *items = queue->held.items;
   const uint32_t count = queue->held.count++;
   uint32_t at = count;

   for (; !queue->is_unsorted && at && compare_held(held, &items[at - 1]) < 0; at--) {
      items[at] = items[at - 1];
      queue->is_unsorted = count - at == MAX_STEPS_BACK;
   }
   items[at] = *held;
}

static void
release_until(struct labels *labels, struct label_queue *queue, uint64_t time)
{
   while (queue->late.count && gt_array_last(&queue->late)->start < time)
      insert_held(queue, &queue->late.items[--queue->late.count]);
   if (queue->is_unsorted)
      SORT_ARRAY(&queue->held, compare_held);
   queue->is_unsorted = false;

   struct held_slice *held = queue->held.items;
   uint32_t count = 0;
   for (; count < queue->held.count && held[count].start < time; count++)
      place(labels, queue, &held[count]);

   queue->held.count -= count;
   if (count)
      memmove(held, held + count, queue->held.count * sizeof(*held));
}

/* The passes */

/* NULL for a slice that is of no concern. */
static struct label_queue *
queue_of(struct labels *labels, const struct gt_read_slice *slice)
{
   const bool is_label = slice->stage == GT_STAGE_LABEL;

   if ((!is_label && !labels->visit) || slice->unfinished || slice->start >= labels->filter->to ||
       (slice->start < labels->filter->from &&
        (!is_label || slice->start + slice->duration <= labels->filter->from)))
      return NULL;

   struct label_queue *queue =
      tally_get_within(&labels->queues, slice->process->sequence, slice->queue, sizeof(*queue));
   return queue ? queue : tally_get(&labels->queues, 0, TALLY_OTHERS, sizeof(*queue));
}

static struct held_slice
hold(struct labels *labels, const struct gt_read_slice *slice, uint64_t arrival)
{
   const struct row_key *name = tally_get_or_others(&labels->names, 0, slice->name, sizeof(*name));
   struct held_slice held = {
      .stage = slice->stage,
      .name = name->name,
      .start = slice->start,
      .duration = slice->duration,
      .bytes = slice->bytes,
      .approximate = slice->approximate,
      .untimed = slice->untimed,
      .arrival = arrival,
      .launch_size = MIN2(pb_size(slice->encoded_launch), sizeof(held.launch)),
   };

   if (held.launch_size)
      memcpy(held.launch, slice->encoded_launch.at, held.launch_size);
   return held;
}

static bool
is_late(const struct label_progress *progress, const struct gt_read_slice *slice)
{
   return slice->stage == GT_STAGE_LABEL && slice->start < progress->released_before;
}

static uint32_t
step_of(const struct label_queue *queue)
{
   return CLAMP(8192 / (queue->key.index + 1), 16, 1024);
}

/* Whether it is time to release what had started one step ago. */
static bool
advance(struct label_progress *progress, const struct gt_read_slice *slice, uint32_t step)
{
   progress->latest_start = MAX2(progress->latest_start, slice->start);
   if (++progress->arrivals % step)
      return false;

   progress->released_before = progress->next_release;
   progress->next_release = progress->latest_start;
   return true;
}

static void
add_to_queue(struct labels *labels, struct label_queue *queue, const struct gt_read_slice *slice)
{
   struct label_progress *progress = &queue->progress;
   if (!progress->arrivals)
      SORT_ARRAY(&queue->late, compare_held_falling);

   if (is_late(progress, slice) && progress->late_count < queue->preview.late_count) {
      progress->late_count++;
   } else {
      const struct held_slice held = hold(labels, slice, progress->arrivals);
      insert_held(queue, &held);
   }

   /* Slices whose times stand still would be held for ever. */
   if (advance(progress, slice, step_of(queue)))
      release_until(labels, queue,
                    queue->held.count > 8 * step_of(queue) ? add_counts(progress->latest_start, 1)
                                                           : progress->released_before);
}

static void
leave_to_second_pass(struct labels *labels)
{
   gt_array_foreach(row, &labels->queues.rows) {
      struct label_queue *queue = *row;

      queue->progress = (struct label_progress){0};
      queue->held.count = queue->open.count = 0;
   }
   tally_finish(&labels->nodes, NULL);
   tally_finish(&labels->names, NULL);
   labels->needs_second_pass = true;
}

void
labels_preview(struct labels *labels, const struct gt_read_slice *slice)
{
   struct label_queue *queue = queue_of(labels, slice);
   if (!queue)
      return;

   if (!labels->needs_second_pass && is_late(&queue->preview, slice))
      leave_to_second_pass(labels);
   if (!labels->needs_second_pass)
      add_to_queue(labels, queue, slice);

   if (is_late(&queue->preview, slice) && labels->late_count == MAX_LATE) {
      labels->has_too_many_late = true;
   } else if (is_late(&queue->preview, slice)) {
      need_memory(gt_array_push(&queue->late, hold(labels, slice, queue->preview.arrivals)));
      queue->preview.late_count++;
      labels->late_count++;
   }
   advance(&queue->preview, slice, step_of(queue));
}

void
labels_add(struct labels *labels, const struct gt_read_slice *slice)
{
   struct label_queue *queue = labels->needs_second_pass ? queue_of(labels, slice) : NULL;

   if (queue)
      add_to_queue(labels, queue, slice);
}

void
labels_settle(struct labels *labels)
{
   gt_array_foreach(row, &labels->queues.rows)
      release_until(labels, *row, UINT64_MAX);
}

static void
finish_queue(void *row)
{
   struct label_queue *queue = row;

   gt_array_finish(&queue->held);
   gt_array_finish(&queue->late);
   gt_array_finish(&queue->open);
}

void
labels_finish(struct labels *labels)
{
   tally_finish(&labels->queues, finish_queue);
   tally_finish(&labels->names, NULL);
   tally_finish(&labels->nodes, NULL);
   free(labels->latest_path);
}
