/* SPDX-License-Identifier: MIT */
#include "trace/flight.h"

#include <string.h>

#include "clock/host.h"
#include "trace/snapshot.h"
#include "trace/writer_private.h"
#include "util/hash.h"

/* A little under half a second, so that the list is in the file by then. */
#define STALL_TIME (450 * GT_MS)

/* A list is renewed at this interval, or at this fraction of its age if that is longer. */
#define LEAST_INTERVAL (50 * GT_MS)
#define AGE_PER_INTERVAL 50

/* Or at this multiple of the time that it took to make, for a queue with a great deal in it. */
#define REST_PER_LISTING 100

#define ROWS_PER_STATE 16
#define INNERMOST_LABELS 8

/* Pieces of work that look the same share a row. */
struct flight_row {
   struct flight_text {
      char name[256], labels[512], grid[40], workgroup[40], global_size[64], remark[256];
   } text;
   enum gt_stage stage;
   uint64_t count, since;
};

static struct {
   struct flight_rows {
      struct flight_row items[ROWS_PER_STATE];
      unsigned count;
   } states[GT_FLIGHT_STATE_COUNT];
   bool has_more;
   uint64_t listing_since;
   struct flight_row *latest; /* that was added to, or NULL if there was no room */

   /* Of any queue in the process. */
   uint64_t work_seen, progress_at;
   uint32_t fatal_segment;
} flight;

/* Listing */

static void
format_size(char out[40], const uint32_t *size)
{
   if (size)
      snprintf(out, 40, "%ux%ux%u", size[0], size[1], size[2]);
}

static void
append(char *out, size_t size, const char *text)
{
   const size_t length = strlen(out);

   if (text && size - length >= GT_LEAST_FIT)
      gt_text_fit(out + length, size - length, text);
}

#define APPEND(field, text) append(field, sizeof(field), text)

static void
fill_text(struct flight_text *text, const struct gt_flight_work *work)
{
   const uint32_t first = work->label_count - MIN2(work->label_count, INNERMOST_LABELS);

   APPEND(text->name, work->name);
   APPEND(text->global_size, work->global_size);
   APPEND(text->remark, work->remark);
   format_size(text->grid, work->grid);
   format_size(text->workgroup, work->workgroup);

   APPEND(text->labels, first ? "..." : "");
   for (uint32_t i = first; i < work->label_count; i++) {
      APPEND(text->labels, i ? " > " : "");
      APPEND(text->labels, work->labels[i]);
   }
}

void
gt_flight_add(const struct gt_flight_work *work)
{
   struct flight_rows *rows = &flight.states[work->state];
   struct flight_row row = {.stage = work->stage, .count = 1, .since = work->since};

   fill_text(&row.text, work);
   for (struct flight_row *same = rows->items; same < rows->items + rows->count; same++) {
      if (same->stage == row.stage && memcmp(&same->text, &row.text, sizeof(row.text)) == 0) {
         flight.latest = same;
         same->count++;
         same->since = MIN2(same->since, row.since);
         return;
      }
   }

   /* Those nearest to the running work are the ones to keep. */
   flight.has_more |= rows->count == ROWS_PER_STATE;
   if (rows->count == ROWS_PER_STATE && work->state == GT_FLIGHT_FINISHED)
      memmove(rows->items, rows->items + 1, --rows->count * sizeof(row));
   flight.latest = rows->count < ROWS_PER_STATE ? &rows->items[rows->count++] : NULL;
   if (flight.latest)
      *flight.latest = row;
}

void
gt_flight_repeat(void)
{
   if (flight.latest)
      flight.latest->count++;
}

static void
settle_single_candidate(void)
{
   struct flight_rows *candidates = &flight.states[GT_FLIGHT_CANDIDATE];
   struct flight_rows *running = &flight.states[GT_FLIGHT_RUNNING];

   assert(!candidates->count || running->count == 1);
   if (candidates->count == 1) {
      running->items[0] = candidates->items[0];
      running->items[0].count = 1;
      candidates->count = 0;
   }
}

/* Writing */

static bool
is_in_this_trace(const struct gt_queue *queue)
{
   return gt_flight_is_listed(queue) && has_own_ids(queue->flight.segment);
}

bool
gt_flight_is_due(const struct gt_queue *queue, uint64_t since, enum gt_poll mode)
{
   const uint64_t now = gt_now(), age = now - MIN2(since, now);
   const uint64_t hang_after = writer.options->hang_after_ns;
   const uint64_t rest = MIN2(queue->flight.listing_ns * REST_PER_LISTING, STALL_TIME);

   flight.listing_since = now;
   if (!is_in_this_trace(queue))
      return age >= (hang_after ? MIN2(hang_after, STALL_TIME) : STALL_TIME);
   return mode == GT_POLL_LAST || queue->flight.segment != writer.segment ||
          now - queue->flight.written_at >=
             MAX2(LEAST_INTERVAL, MAX2(age / AGE_PER_INTERVAL, rest));
}

static void
write_event(struct gt_queue *queue, uint64_t now, const char *state, const struct gt_field *more,
            unsigned more_count)
{
   char name[QUEUE_NAME_SIZE];
   struct gt_field fields[GT_MAX_FIELDS] = {{"queue", .text = name}, {"state", .text = state}};

   name_queue(name, queue);
   for (unsigned i = 0; i < more_count; i++)
      fields[2 + i] = more[i];
   gt_write_instant(GT_STATIC_NAME(GT_EVENT_FLIGHT), now, fields, 2 + more_count);
}

static void
write_row(struct gt_queue *queue, uint64_t now, enum gt_flight_state state,
          const struct flight_row *row)
{
   const struct gt_field fields[] = {
      {"stage", .text = gt_stage_name(row->stage)},
      {"name", .text = row->text.name},
      {"labels", .text = row->text.labels},
      {"grid", .text = row->text.grid},
      {"workgroup", .text = row->text.workgroup},
      {"global_size", .text = row->text.global_size},
      {"count", .number = row->count},
      {"age_ns", .number = now - MIN2(row->since, now)},
      {state == GT_FLIGHT_QUEUED ? "waits_for" : "doubt", .text = row->text.remark},
   };
   write_event(queue, now, gt_flight_state_name(state), fields, ARRAY_SIZE(fields));
}

static uint64_t
hash_list(void)
{
   uint64_t hash = GT_HASH_START;

   for (unsigned state = 0; state < GT_FLIGHT_STATE_COUNT; state++) {
      const struct flight_rows *rows = &flight.states[state];

      hash = gt_hash(hash, &rows->count, sizeof(rows->count));
      for (const struct flight_row *row = rows->items; row < rows->items + rows->count; row++) {
         hash = gt_hash(hash, &row->text, sizeof(row->text));
         hash = gt_hash(hash, &row->count, sizeof(row->count));
         hash = gt_hash(hash, &row->since, sizeof(row->since));
      }
   }
   return hash;
}

static void
write_list(struct gt_queue *queue, const struct gt_stall *stall, uint64_t now)
{
   const struct gt_field head[] = {
      {"device_lost", .number = stall->is_lost},
      {"has_more", .number = stall->has_more || flight.has_more},
   };
   const uint64_t hash = hash_list() + stall->is_lost;

   if (queue->flight.segment == writer.segment && queue->flight.hash == hash) {
      write_event(queue, now, GT_FLIGHT_STILL, NULL, 0);
   } else {
      write_event(queue, now, GT_FLIGHT_STALLED, head, ARRAY_SIZE(head));
      for (unsigned state = 0; state < GT_FLIGHT_STATE_COUNT; state++) {
         for (unsigned i = 0; i < flight.states[state].count; i++)
            write_row(queue, now, state, &flight.states[state].items[i]);
      }
   }
   queue->flight.segment = writer.segment;
   queue->flight.hash = hash;
   queue->flight.written_at = now;
   queue->flight.listing_ns = now - flight.listing_since;
}

/* --hang-after */

/* Waiting for other work is no hang, for as long as any work in the process gets on. */
static uint64_t
stuck_since(const struct gt_stall *stall, bool is_running)
{
   if (is_running)
      flight.progress_at = MAX2(flight.progress_at, stall->since);
   return is_running ? stall->since : MAX2(stall->since, flight.progress_at);
}

static void
describe_hang(char *out, size_t size, const struct gt_queue *queue, bool is_running, uint64_t age)
{
   const struct flight_row *row =
      flight.states[is_running ? GT_FLIGHT_RUNNING : GT_FLIGHT_QUEUED].items;
   const struct flight_rows *candidates = &flight.states[GT_FLIGHT_CANDIDATE];
   const char *stage = gt_stage_name(row->stage);
   const bool is_named = strcmp(row->text.name, stage) != 0;

   snprintf(out, size, "the %s%s%.255s%s%.300s has been %s on %s for %u ms%s%.255s", stage,
            is_named ? " " : "", is_named ? row->text.name : "", *row->text.labels ? " in " : "",
            row->text.labels, is_running ? "running" : "queued", queue->name,
            (unsigned)(age / GT_MS),
            !*row->text.remark ? ""
            : is_running       ? "; "
                               : ", waiting for ",
            row->text.remark);
   for (unsigned i = 0; i < candidates->count; i++) {
      append(out, size, i ? ", " : "; the candidates: ");
      append(out, size, candidates->items[i].text.name);
   }
}

static void
notice_hang(struct gt_queue *queue, const struct gt_stall *stall, uint64_t now)
{
   const struct gt_options *options = writer.options;
   const bool is_running = flight.states[GT_FLIGHT_RUNNING].count;
   const uint64_t age = now - MIN2(stuck_since(stall, is_running), now);
   char text[1024];

   if (stall->is_not_a_hang || queue->flight.announced == stall->since ||
       !(is_running || flight.states[GT_FLIGHT_QUEUED].count) ||
       (!stall->is_lost && age < (options->hang_after_ns ? options->hang_after_ns : STALL_TIME)))
      return;

   queue->flight.announced = stall->since;
   describe_hang(text, sizeof(text), queue, is_running, age);
   if (options->hang_after_ns)
      gt_message("%s: %s", stall->is_lost ? "device lost" : "hang", text);
   if (options->snapshot_on.hang)
      gt_snapshot_ask("%s", text);
   if (options->kills_on_hang && !stall->is_lost)
      flight.fatal_segment = writer.segment;
}

void
gt_flight_write(struct gt_queue *queue, const struct gt_stall *stall)
{
   const uint64_t now = gt_now();

   settle_single_candidate();
   write_list(queue, stall, now);
   notice_hang(queue, stall, now);

   flight.has_more = false;
   for (unsigned state = 0; state < GT_FLIGHT_STATE_COUNT; state++)
      flight.states[state].count = 0;
}

void
gt_flight_end(struct gt_queue *queue)
{
   if (is_in_this_trace(queue))
      write_event(queue, gt_now(), GT_FLIGHT_MOVING, NULL, 0);
   queue->flight.segment = 0;
}

bool
gt_flight_end_round(void)
{
   if (writer.work != flight.work_seen)
      flight.progress_at = gt_now();
   flight.work_seen = writer.work;
   return has_own_ids(flight.fatal_segment);
}
