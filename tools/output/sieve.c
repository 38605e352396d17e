/* SPDX-License-Identifier: MIT */
#include "output/sieve.h"

#include "tool.h"

#define MAX_LIST_PACKETS 128
#define MAX_STALL_BYTES (1u << 20)

/* A counter's last value up to the start of the range. The kind is its track. */
struct held_counter {
   struct row_key key;
   struct held_packet value;
};

/*
 * A report takes a queue's last list of work in flight for a hang, unless that was taken back. So a
 * cut must neither lose that list, nor make an earlier one the last. The kind is the sequence.
 */
struct held_stall {
   struct row_key key;
   GT_ARRAY(struct held_packet) list; /* from the event that began it, or that took it back */
   struct held_packet renewal;        /* the last */
   struct gt_time_range time;         /* from the start of its oldest work to its last event */
   bool has_kept_events;
};

static void
hold(struct held_packet *held, struct pb_message packet, uint64_t time)
{
   held->bytes.count = 0;
   need_memory(gt_array_reserve(&held->bytes, pb_size(packet)) && held->bytes.items);
   memcpy(held->bytes.items, packet.at, pb_size(packet));
   held->bytes.count = pb_size(packet);
   held->time = time;
}

static struct pb_message
packet_of(const struct held_packet *held)
{
   return (struct pb_message){held->bytes.items, held->bytes.items + held->bytes.count};
}

static bool
overlaps(const struct timeline_cut *cut, uint64_t start, uint64_t end)
{
   return start < cut->kept_until && (start >= cut->range.from || end > cut->range.from);
}

static void
sieve_end(struct sieve *sieve, struct pb_message packet, uint64_t time)
{
   if (sieve->begin.bytes.count && overlaps(&sieve->cut, sieve->begin.time, time)) {
      sieve->keep(sieve->data, packet_of(&sieve->begin), sieve->begin.time);
      sieve->keep(sieve->data, packet, time);
   }
   sieve->begin.bytes.count = 0;
}

static void
sieve_count(struct sieve *sieve, uint64_t track, struct pb_message packet, uint64_t time)
{
   if (time <= sieve->cut.range.from) {
      struct held_counter *counter = tally_get(&sieve->counters, track, "", sizeof(*counter));
      if (time >= counter->value.time)
         hold(&counter->value, packet, time);
   } else if (time < sieve->cut.kept_until) {
      sieve->keep(sieve->data, packet, time);
   }
}

void
sieve_packet(struct sieve *sieve, struct pb_message packet, uint64_t time)
{
   const struct pb_message event = pb_find(packet, PB_PACKET_TRACK_EVENT).bytes;

   switch (pb_find(event, PB_EVENT_TYPE).number) {
   case PB_TYPE_BEGIN:
      hold(&sieve->begin, packet, time);
      break;
   case PB_TYPE_END:
      sieve_end(sieve, packet, time);
      break;
   case PB_TYPE_COUNTER:
      sieve_count(sieve, pb_find(event, PB_EVENT_TRACK).number, packet, time);
      break;
   default: {
      const struct pb_message slice = pb_find(packet, PB_PACKET_RENDER_STAGE).bytes;
      if (overlaps(&sieve->cut, time, add_counts(time, pb_find(slice, PB_STAGE_DURATION).number)))
         sieve->keep(sieve->data, packet, time);
   }
   }
}

static bool
is_inside(const struct sieve *sieve, uint64_t time)
{
   return time >= sieve->cut.range.from && time < sieve->cut.range.to;
}

static void
finish_stall(void *row)
{
   struct held_stall *stall = row;

   gt_array_foreach(packet, &stall->list)
      gt_array_finish(&packet->bytes);
   gt_array_finish(&stall->list);
   gt_array_finish(&stall->renewal.bytes);
}

static void
hold_flight(struct sieve *sieve, const struct gt_read_instant *flight, uint64_t time)
{
   char text[GT_READ_MAX_TEXT];

   sieve->stalls.max_size = MAX_STALL_BYTES;
   struct held_stall *stall = tally_get_within(&sieve->stalls, flight->process->sequence,
                                               gt_read_text(flight, "queue", text), sizeof(*stall));
   if (!stall)
      return;

   const char *state = gt_read_text(flight, "state", text);
   if (!strcmp(state, GT_FLIGHT_STALLED) || !strcmp(state, GT_FLIGHT_MOVING)) {
      finish_stall(stall);
      stall->time.from = UINT64_MAX;
   } else if (strcmp(state, GT_FLIGHT_STILL) != 0) {
      stall->time.from =
         MIN2(stall->time.from, time - MIN2(gt_read_number(flight, "age_ns"), time));
   }
   stall->time.to = time;
   stall->has_kept_events |= is_inside(sieve, time);

   if (!strcmp(state, GT_FLIGHT_STILL)) {
      hold(&stall->renewal, flight->packet, time);
   } else if (stall->list.count < MAX_LIST_PACKETS) {
      need_memory(gt_array_push(&stall->list, (struct held_packet){0}));
      hold(gt_array_last(&stall->list), flight->packet, time);
   }
}

static void
keep_if_outside(const struct sieve *sieve, const struct held_packet *held)
{
   if (held->bytes.count && !is_inside(sieve, held->time))
      sieve->keep(sieve->data, packet_of(held), held->time);
}

static void
keep_last_word(const struct sieve *sieve, const struct held_stall *stall)
{
   const struct gt_time_range range = sieve->cut.range;

   if (stall->time.from < range.to && stall->time.to >= range.from) {
      gt_array_foreach(packet, &stall->list)
         keep_if_outside(sieve, packet);
      keep_if_outside(sieve, &stall->renewal);
   } else if (stall->has_kept_events && stall->list.count && stall->list.items->time >= range.to) {
      sieve->keep(sieve->data, packet_of(stall->list.items), range.to - 1);
   }
}

static bool
holds_for_whole_run(const char *name)
{
   return !strcmp(name, GT_EVENT_CLOCK) || !strcmp(name, GT_EVENT_NOTE) ||
          !strcmp(name, GT_EVENT_LOSS) || !strcmp(name, GT_EVENT_MACHINE) ||
          !strcmp(name, GT_EVENT_SHADER) || !strcmp(name, GT_EVENT_STACK) ||
          !strcmp(name, GT_EVENT_MODULE);
}

void
sieve_instant(struct sieve *sieve, const struct gt_read_instant *instant, uint64_t time)
{
   /* One far from the events would stretch Perfetto's view. */
   const uint64_t inside = CLAMP(time, sieve->cut.range.from, sieve->cut.range.to - 1);

   if (strcmp(instant->name, GT_EVENT_FLIGHT) == 0)
      hold_flight(sieve, instant, time);
   if (time == inside || holds_for_whole_run(instant->name))
      sieve->keep(sieve->data, instant->packet, inside);
}

static void
finish_counter(void *row)
{
   gt_array_finish(&((struct held_counter *)row)->value.bytes);
}

void
sieve_finish(struct sieve *sieve)
{
   gt_array_foreach(row, &sieve->counters.rows) {
      const struct held_counter *counter = *row;
      sieve->keep(sieve->data, packet_of(&counter->value), sieve->cut.range.from);
   }
   gt_array_foreach(row, &sieve->stalls.rows)
      keep_last_word(sieve, *row);

   tally_finish(&sieve->stalls, finish_stall);
   tally_finish(&sieve->counters, finish_counter);
   gt_array_finish(&sieve->begin.bytes);
}
