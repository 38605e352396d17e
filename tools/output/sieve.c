/* SPDX-License-Identifier: MIT */
#include "output/sieve.h"

#include "tool.h"

/* A counter's last value up to the start of the range. The kind is its track. */
struct held_counter {
   struct row_key key;
   struct held_packet value;
};

static void
hold(struct held_packet *held, struct pb_message packet, uint64_t time)
{
   held->bytes.count = 0;
   need_memory(gt_array_reserve(&held->bytes, pb_size(packet)));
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
holds_for_whole_run(const char *name)
{
   return !strcmp(name, GT_EVENT_CLOCK) || !strcmp(name, GT_EVENT_NOTE) ||
          !strcmp(name, GT_EVENT_LOSS) || !strcmp(name, GT_EVENT_MACHINE);
}

void
sieve_instant(struct sieve *sieve, const struct gt_read_instant *instant, uint64_t time)
{
   /* One far from the events would stretch Perfetto's view. */
   const uint64_t inside = CLAMP(time, sieve->cut.range.from, sieve->cut.range.to - 1);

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
   tally_finish(&sieve->counters, finish_counter);
   gt_array_finish(&sieve->begin.bytes);
}
