/* SPDX-License-Identifier: MIT */
#include "trace/gauges.h"

#include <string.h>

#include "tool.h"
#include "trace/summary.h"

#define TALLY_BYTES (1u << 20)
#define MAX_POINTS 256

void
gauges_init(struct gauges *gauges, const struct filter *filter)
{
   *gauges = (struct gauges){
      .filter = filter,
      .tracks.max_size = TALLY_BYTES,
      .allocations.max_size = TALLY_BYTES,
      .names.max_size = TALLY_BYTES,
   };
}

/* Names */

/* Takes the words, and the number after them, off the front of the text. */
static bool
take_numbered(const char **text, const char *words, unsigned *number)
{
   const size_t length = strlen(words);
   char *end;

   if (strncmp(*text, words, length) != 0 || !strspn(*text + length, "0123456789"))
      return false;

   *number = strtoul(*text + length, &end, 10);
   *text = end;
   return true;
}

static void
read_sensor_name(struct gauge *gauge, const char *sensor)
{
   static const char *const units[][2] = {{"clock", "MHz"}, {"power", "mW"}, {"temperature", "C"}};

   gauge->sensor = sensor;
   gauge->kind =
      strncmp(sensor, "throttled: ", strlen("throttled: ")) ? GAUGE_SENSOR : GAUGE_THROTTLE;
   gauge->raised.limit = BUSY_MIN_LIMIT;
   for (unsigned i = 0; i < ARRAY_SIZE(units); i++) {
      if (strcmp(sensor, units[i][0]) == 0)
         gauge->unit = units[i][1];
   }
}

static void
read_name(struct gauge *gauge)
{
   const char *rest = gauge->key.name;

   if (take_numbered(&rest, "Vulkan device ", &gauge->device))
      gauge->api = "Vulkan";
   else if (take_numbered(&rest, "OpenCL device ", &gauge->device))
      gauge->api = "OpenCL";
   else if (take_numbered(&rest, "GPU ", &gauge->device) && *rest == ' ')
      read_sensor_name(gauge, rest + 1);

   if (gauge->api && strcmp(rest, " memory") == 0)
      gauge->kind = GAUGE_MEMORY;
   else if (gauge->api && take_numbered(&rest, " heap ", &gauge->heap))
      gauge->kind = GAUGE_HEAP;
}

enum gauge_kind
gauge_kind_of(const char *track_name)
{
   struct gauge gauge = {.key.name = track_name};

   read_name(&gauge);
   return gauge.kind;
}

/* History */

static void
join_point(struct gauge_point *point, struct gauge_point later)
{
   *point = (struct gauge_point){point->time, MIN2(point->least, later.least),
                                 MAX2(point->most, later.most), later.last};
}

static void
thin_history(struct gauge *gauge)
{
   struct gauge_point *points = gauge->history.items;
   uint32_t kept = 1;

   gauge->step = (gt_array_last(&gauge->history)->time - points->time) / (MAX_POINTS / 2) + 1;
   for (uint32_t i = 1; i < gauge->history.count; i++) {
      if (points[i].time - points[kept - 1].time < gauge->step)
         join_point(&points[kept - 1], points[i]);
      else
         points[kept++] = points[i];
   }
   gauge->history.count = kept;
}

static void
add_to_history(struct gauge *gauge)
{
   const struct gauge_point point = {gauge->time, gauge->value, gauge->value, gauge->value};

   if (gauge->history.count == MAX_POINTS)
      thin_history(gauge);
   if (gauge->history.count && point.time - gt_array_last(&gauge->history)->time < gauge->step)
      join_point(gt_array_last(&gauge->history), point);
   else
      need_memory(gt_array_push(&gauge->history, point));
}

struct gauge_point
gauge_range(const struct gauge *gauge, uint64_t from, uint64_t to)
{
   struct gauge_point range = {from};

   gt_array_foreach(point, &gauge->history) {
      if (point->time <= from)
         range = (struct gauge_point){from, point->last, point->last, point->last};
      else if (point->time < to)
         join_point(&range, *point);
   }
   return range;
}

/* Values */

static void
widen_extremes(struct gauge *gauge, uint64_t time, uint64_t value)
{
   gauge->least = MIN2(gauge->least, value);
   if (value > gauge->most || (value == gauge->most && time < gauge->most_time)) {
      gauge->most = value;
      gauge->most_time = time;
   }
}

static void
hold_value(struct gauge *gauge, uint64_t value, uint64_t from, uint64_t to)
{
   gauge->integral += (double)value * (double)excess_of(to, from);
   if (gauge->kind == GAUGE_THROTTLE && value)
      busy_add(&gauge->raised, from, to, 0);
}

static void
count_value(struct gauge *gauge)
{
   if (!gauge->is_value_counted) {
      widen_extremes(gauge, gauge->time, gauge->value);
      if (gauge->api)
         add_to_history(gauge);
   }
   gauge->is_value_counted = true;
}

/* Threads write out of turn, and a cut trace has each counter's first value last. */
static void
add_earlier_value(struct gauge *gauge, uint64_t time, uint64_t value)
{
   widen_extremes(gauge, time, value);
   if (time < gauge->first_time) {
      hold_value(gauge, value, time, gauge->first_time);
      gauge->first_time = time;
      if (gauge->history.count && gauge->history.count < MAX_POINTS) {
         need_memory(gt_array_push(&gauge->history, (struct gauge_point){0}));

         struct gauge_point *points = gauge->history.items;
         memmove(points + 1, points, (gauge->history.count - 1) * sizeof(*points));
         *points = (struct gauge_point){time, value, value, value};
      }
   }
}

void
gauges_add_counter(struct gauges *gauges, const struct summary_process *process,
                   const struct gt_read_counter *counter)
{
   const uint64_t from = gauges->filter->from, time = MAX2(counter->time, from);
   const uint64_t value = MAX2(counter->value, 0);
   if (counter->time >= gauges->filter->to)
      return;

   struct gauge *gauge =
      tally_get_within(&gauges->tracks, process->key.index, counter->track->name, sizeof(*gauge));
   if (!gauge)
      return;

   if (!gauge->process) {
      gauge->process = process;
      gauge->first_time = gauge->most_time = time;
      gauge->least = UINT64_MAX;
      read_name(gauge);
   } else if (time < gauge->time) {
      if (counter->time >= from)
         add_earlier_value(gauge, time, value);
      return;
   } else if (time > from) {
      count_value(gauge);
      hold_value(gauge, gauge->value, gauge->time, time);
   }

   gauge->time = time;
   gauge->previous = gauge->value;
   gauge->value = value;
   gauge->is_value_counted = false;
   if (time > from)
      count_value(gauge);
}

/* Allocations */

static void
close_list(struct process_allocations *lists)
{
   if (lists->last.bytes > lists->largest.bytes)
      lists->largest = lists->last;
}

static const char *
keep_text(struct gauges *gauges, const struct gt_read_instant *instant, const char *key)
{
   char text[GT_READ_MAX_TEXT];

   if (!*gt_read_text(instant, key, text))
      return NULL;

   const struct row_key *row = tally_get_or_others(&gauges->names, 0, text, sizeof(*row));
   return row->name;
}

void
gauges_add_allocations(struct gauges *gauges, const struct summary_process *process,
                       const struct gt_read_instant *instant)
{
   struct process_allocations *lists =
      tally_get_within(&gauges->allocations, process->key.index, "", sizeof(*lists));
   if (!lists)
      return;

   const char *track = keep_text(gauges, instant, "track");
   struct allocation_list *list = &lists->last;

   lists->process = process;
   if (!track || gt_read_has(instant, "rows")) {
      close_list(lists);
      *list = (struct allocation_list){instant->time};
   }
   if (track && list->count < LISTED_ALLOCATIONS) {
      const struct allocation_group group = {track, keep_text(gauges, instant, "name"),
                                             gt_read_number(instant, "count"),
                                             gt_read_number(instant, "bytes")};
      list->groups[list->count++] = group;
      list->bytes = add_counts(list->bytes, group.bytes);
   }
}

/* The end */

static int
compare_gauges(const void *left, const void *right)
{
   const struct gauge *a = left, *b = right;

   if (a->key.kind != b->key.kind)
      return order_of(a->key.kind, b->key.kind);
   if (a->api != b->api)
      return strcmp(b->api ? b->api : "", a->api ? a->api : "");
   if (a->device != b->device)
      return order_of(a->device, b->device);
   return a->kind != b->kind ? order_of(a->kind, b->kind) : strverscmp(a->key.name, b->key.name);
}

void
gauges_settle(struct gauges *gauges)
{
   gt_array_foreach(row, &gauges->tracks.rows) {
      struct gauge *gauge = *row;
      const uint64_t end = MAX2(gauge->time, gauge->process->conduct.life.to);

      count_value(gauge);
      hold_value(gauge, gauge->value, gauge->time, end);
      gauge->time = end;
   }
   gt_array_foreach(row, &gauges->allocations.rows)
      close_list(*row);
   tally_sort(&gauges->tracks, compare_gauges);
}

static bool
is_of_same_device(const struct gauge *a, const struct gauge *b)
{
   return a->process == b->process && a->api == b->api && a->device == b->device;
}

const struct gauge *
gauges_find_sensor(const struct gauges *gauges, const struct gauge *beside, const char *sensor)
{
   gt_array_foreach(row, &gauges->tracks.rows) {
      const struct gauge *gauge = *row;

      if (is_of_same_device(gauge, beside) && gauge->sensor && strcmp(gauge->sensor, sensor) == 0)
         return gauge;
   }
   return NULL;
}

/* Destroying a Vulkan device sets its total to 0, whatever was left. Its heaps keep that. */
uint64_t
gauges_final_bytes(const struct gauges *gauges, const struct gauge *gauge)
{
   if (gauge->kind != GAUGE_MEMORY || strcmp(gauge->api, "Vulkan") != 0 || gauge->value)
      return gauge->value;

   uint64_t in_heaps = 0;
   bool has_heaps = false;
   gt_array_foreach(row, &gauges->tracks.rows) {
      const struct gauge *heap = *row;

      if (heap->kind == GAUGE_HEAP && is_of_same_device(heap, gauge)) {
         in_heaps = add_counts(in_heaps, heap->value);
         has_heaps = true;
      }
   }
   return has_heaps ? in_heaps : gauge->previous;
}

static void
finish_gauge(void *row)
{
   struct gauge *gauge = row;

   gt_array_finish(&gauge->history);
   busy_finish(&gauge->raised);
}

void
gauges_finish(struct gauges *gauges)
{
   tally_finish(&gauges->tracks, finish_gauge);
   tally_finish(&gauges->allocations, NULL);
   tally_finish(&gauges->names, NULL);
}
