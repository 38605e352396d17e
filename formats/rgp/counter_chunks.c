/* SPDX-License-Identifier: MIT */

/*
 * The three forms of a B00P file's counters. Each has a header, a 64-bit timestamp
 * for each sample, descriptions of the counters, and then each counter's values.
 *
 *    type 8, version 1.3    hardware events, with 16-bit values (RADV 22)
 *    type 8, version 2.0    the same, with the sizes of everything stated (RADV 25, gputap)
 *    type 128, version 0.0  named sums over the instances, as doubles (RADV 26)
 */
#include <inttypes.h>

#include "formats/rgp/container.h"
#include "formats/rgp/counters.h"

#define TYPE_EVENTS 8
#define TYPE_SUMS 128

/* Above this a sample's count is no count, and the totals could overflow. */
#define MAX_COUNT 0x1p40

struct counter_reader {
   struct tt_counters *counters;
   struct tt_capture *capture;
   struct tt_site site;
   struct tt_bytes chunk; /* with its header, as all offsets here are */
};

#define DAMAGE(reader, offset, ...)                                                                \
   (tt_capture_note((reader)->capture, TT_RULE_STRUCTURE, tt_site_at((reader)->site, offset),      \
                    __VA_ARGS__),                                                                  \
    false)

static const char *const cache_titles[AMD_CACHE_COUNT] = {"Instruction", "Scalar", "L0", "L1",
                                                          "L2"};

static bool
holds(const struct counter_reader *reader, uint64_t offset, uint64_t size)
{
   return offset <= reader->chunk.size && size <= reader->chunk.size - offset;
}

static bool
has_header(struct counter_reader *reader, uint32_t stated, uint32_t least)
{
   return (stated >= least && holds(reader, 0, stated)) ||
          DAMAGE(reader, 16, "a header of %u bytes is too short or does not fit the chunk", stated);
}

static bool
read_timestamps(struct counter_reader *reader, uint64_t offset, uint32_t count)
{
   struct tt_counters *counters = reader->counters;

   if (!holds(reader, offset, count * 8ull))
      return DAMAGE(reader, offset, "the timestamps of %u samples do not fit the chunk", count);
   if (count > TT_MAX_RECORDS) {
      tt_capture_note(reader->capture, TT_RULE_LIMIT, reader->site,
                      "more than %u samples; the counters are not read", TT_MAX_RECORDS);
      return false;
   }

   counters->sample_count = count;
   counters->ticks = tt_allocate(count, sizeof(*counters->ticks));
   for (uint32_t i = 0; i < count; i++, offset += 8) {
      counters->ticks[i] = tt_u64(reader->chunk, offset);
      if (i && counters->ticks[i] < counters->ticks[i - 1])
         return DAMAGE(reader, offset,
                       "sample %u is older than the one before, as when the ring has wrapped", i);
   }
   return count > 0;
}

/* Entry 0 is the first sample's. */
static struct tt_cache_counts *
samples_of(struct tt_counters *counters, enum amd_cache cache)
{
   if (!counters->totals[cache])
      counters->totals[cache] =
         tt_allocate(counters->sample_count + 1, sizeof(struct tt_cache_counts));
   return counters->totals[cache] + 1;
}

static void
drop_cache(struct tt_counters *counters, enum amd_cache cache)
{
   free(counters->totals[cache]);
   counters->totals[cache] = NULL;
}

/* Hardware events */

struct event_counter {
   uint32_t block, instance, event;
   uint32_t offset; /* from the first timestamp, though Mesa's comment says otherwise */
   uint32_t value_size;
};

struct event_table {
   bool is_old;
   uint32_t header_size, sample_count, counter_count, counter_size;
   uint64_t start, end;
   uint64_t unclaimed; /* bytes of values */

   struct amd_cache_events events;
   uint32_t instances[AMD_MAX_CACHE_EVENTS];
   bool is_damaged[AMD_CACHE_COUNT];
};

static struct amd_cache_events
events_of(const struct tt_device *device)
{
   return amd_cache_events(device->major == 12   ? AMD_GFX12
                           : device->major == 11 ? AMD_GFX11
                           : device->major != 10 ? AMD_GFX9
                           : device->minor == 3  ? AMD_GFX10_3
                                                 : AMD_GFX10);
}

static struct event_counter
counter_at(const struct counter_reader *reader, const struct event_table *table, uint64_t offset)
{
   const struct tt_bytes record = tt_slice(reader->chunk, offset, table->counter_size);

   return (struct event_counter){
      .block = tt_u32(record, 0),
      .instance = tt_u32(record, 4),
      .event = tt_u32(record, table->is_old ? 12 : 8),
      .offset = tt_u32(record, table->is_old ? 8 : 12),
      .value_size = table->is_old ? 2 : tt_u32(record, 16),
   };
}

static void
add_values(struct tt_counters *counters, const struct amd_cache_event *event,
           struct tt_bytes values, unsigned value_size)
{
   struct tt_cache_counts *samples = samples_of(counters, event->cache);

   for (uint64_t i = 0; i < counters->sample_count; i++) {
      const uint32_t value = value_size == 2 ? tt_u16(values, 2 * i) : tt_u32(values, 4 * i);

      samples[i].requests += event->is_request ? value : 0;
      samples[i].misses += event->is_miss ? value : 0;
      counters->clamped_values += value == (value_size == 2 ? UINT16_MAX : UINT32_MAX);
   }
}

static bool
read_values(struct counter_reader *reader, struct event_table *table, uint64_t record,
            const struct amd_cache_event *event, struct event_counter counter)
{
   const uint64_t start = (uint64_t)table->header_size + counter.offset;
   const uint64_t size = (uint64_t)table->sample_count * counter.value_size;
   const char *cache = cache_titles[event->cache];

   if (counter.value_size != 2 && counter.value_size != 4)
      return DAMAGE(reader, record, "a counter of the %s cache has values of %u bytes", cache,
                    counter.value_size);
   if (start < table->end || !holds(reader, start, size) || size > table->unclaimed)
      return DAMAGE(reader, record, "the values of a counter of the %s cache do not fit the chunk",
                    cache);

   table->unclaimed -= size;
   add_values(reader->counters, event, tt_slice(reader->chunk, start, size), counter.value_size);
   return true;
}

/* Counters of other events are passed over. */
static void
read_counter(struct counter_reader *reader, struct event_table *table, uint64_t record)
{
   const struct event_counter counter = counter_at(reader, table, record);

   for (unsigned i = 0; i < table->events.count; i++) {
      const struct amd_cache_event *event = &table->events.items[i];
      if (event->block != counter.block || event->id != counter.event ||
          table->is_damaged[event->cache])
         continue;

      table->is_damaged[event->cache] = !read_values(reader, table, record, event, counter);
      table->instances[i]++;
      reader->counters->is_of_first_instances &= counter.instance == 0;
   }
}

/* A rate needs all of its events, from the same instances. */
static void
drop_partial_caches(struct counter_reader *reader, struct event_table *table)
{
   for (unsigned i = 1; i < table->events.count; i++) {
      const enum amd_cache cache = table->events.items[i].cache;

      if (cache == table->events.items[i - 1].cache && !table->is_damaged[cache] &&
          table->instances[i] != table->instances[i - 1]) {
         reader->counters->is_partial[cache] = true;
         table->is_damaged[cache] = true;
      }
   }
   for (enum amd_cache cache = 0; cache < AMD_CACHE_COUNT; cache++) {
      if (table->is_damaged[cache])
         drop_cache(reader->counters, cache);
   }
}

static void
read_events(struct counter_reader *reader, bool is_old)
{
   const struct tt_bytes chunk = reader->chunk;
   struct event_table table = {
      .is_old = is_old,
      .header_size = is_old ? 32 : tt_u32(chunk, 20),
      .sample_count = tt_u32(chunk, is_old ? 20 : 24),
      .counter_count = tt_u32(chunk, is_old ? 24 : 28),
      .counter_size = is_old ? 16 : tt_u32(chunk, 32),
      .events = events_of(&reader->capture->device),
   };

   reader->counters->interval = tt_u32(chunk, is_old ? 28 : 36);
   if (!has_header(reader, table.header_size, is_old ? 32 : 40) ||
       !read_timestamps(reader, table.header_size, table.sample_count))
      return;

   const uint64_t table_size = (uint64_t)table.counter_count * table.counter_size;
   table.start = table.header_size + table.sample_count * 8ull;
   if (table.counter_size < (is_old ? 16 : 20) || !holds(reader, table.start, table_size)) {
      (void)DAMAGE(reader, table.start, "%u counters of %u bytes each cannot be in the chunk",
                   table.counter_count, table.counter_size);
      return;
   }

   table.end = table.start + table_size;
   table.unclaimed = chunk.size - table.end;
   reader->counters->is_of_first_instances = true;
   for (uint64_t record = table.start; record < table.end; record += table.counter_size)
      read_counter(reader, &table, record);
   drop_partial_caches(reader, &table);
}

/* Named sums. Groups hold counters, such as "L2 cache hit", which hold components. */

#define SUM_RECORD_BYTES 20

struct sum_record {
   uint64_t offset;
   struct tt_bytes name, members;
};

typedef GT_ARRAY(struct sum_record) sum_records;

/* Its size, where its texts start, their two lengths, and a count. The members follow the texts. */
static bool
read_records(struct counter_reader *reader, uint64_t *offset, uint64_t count, sum_records *records)
{
   for (uint64_t i = 0; i < count; i++) {
      const uint32_t size = tt_u32(reader->chunk, *offset);
      const struct tt_bytes record = tt_slice(reader->chunk, *offset, size);
      const uint64_t text = tt_u32(record, 4), name_size = tt_u32(record, 8);
      const uint64_t members = text + name_size + tt_u32(record, 12);

      if (size < SUM_RECORD_BYTES || record.size < size || members > size)
         return DAMAGE(reader, *offset, "a counter's description does not fit the chunk");
      if (!tt_has_room(reader->capture, records->count, TT_MAX_RECORDS, "counters", reader->site))
         return false;

      tt_push(records, (struct sum_record){*offset, tt_slice(record, text, name_size),
                                           tt_slice(record, members, 4ull * tt_u32(record, 16))});
      *offset += size;
   }
   return true;
}

static bool
is_named(const struct sum_record *record, const char *start, const char *end)
{
   const size_t length = strlen(start);

   return record->name.size == length + strlen(end) && !memcmp(record->name.data, start, length) &&
          !memcmp(record->name.data + length, end, strlen(end));
}

struct sum_table {
   sum_records groups, counters, components;
   uint64_t values; /* where they start: each counter's, then each component's */
};

/* Copies one of a counter's components into a member of each sample. */
static bool
read_component(struct counter_reader *reader, const struct sum_table *table,
               const struct sum_record *counter, enum amd_cache cache, bool is_misses)
{
   const char *name = is_misses ? "Misses" : "Requests";
   const uint64_t count = reader->counters->sample_count;
   uint64_t id = UINT64_MAX;

   for (uint64_t at = 0; at + 4 <= counter->members.size; at += 4) {
      const uint32_t member = tt_u32(counter->members, at);
      if (member < table->components.count && is_named(&table->components.items[member], name, ""))
         id = member;
   }
   if (id == UINT64_MAX)
      return DAMAGE(reader, counter->offset, "the %s cache has no component '%s'",
                    cache_titles[cache], name);

   const uint64_t start = table->values + (table->counters.count + id) * count * sizeof(double);
   if (!holds(reader, start, count * sizeof(double)))
      return DAMAGE(reader, counter->offset, "the values of the %s cache do not fit the chunk",
                    cache_titles[cache]);

   struct tt_cache_counts *samples = samples_of(reader->counters, cache);
   for (uint64_t i = 0, at = start; i < count; i++, at += sizeof(double)) {
      const uint64_t bits = tt_u64(reader->chunk, at);
      double value;

      memcpy(&value, &bits, sizeof(value));
      if (!(value >= 0 && value <= MAX_COUNT))
         return DAMAGE(reader, at, "the %s cache has a count of %g", cache_titles[cache], value);
      *(is_misses ? &samples[i].misses : &samples[i].requests) = (uint64_t)value;
   }
   return true;
}

static void
read_cache(struct counter_reader *reader, const struct sum_table *table, enum amd_cache cache)
{
   gt_array_foreach(counter, &table->counters) {
      if (!is_named(counter, cache_titles[cache], " cache hit"))
         continue;

      if (!read_component(reader, table, counter, cache, false) ||
          !read_component(reader, table, counter, cache, true))
         drop_cache(reader->counters, cache);
      return;
   }
}

static void
read_sums(struct counter_reader *reader)
{
   const struct tt_bytes chunk = reader->chunk;
   const uint32_t header_size = tt_u32(chunk, 16), sample_count = tt_u32(chunk, 24);
   struct sum_table table = {.values = header_size + sample_count * 8ull};

   reader->counters->interval = tt_u32(chunk, 40);
   if (has_header(reader, header_size, 44) && read_timestamps(reader, header_size, sample_count) &&
       read_records(reader, &table.values, tt_u32(chunk, 28), &table.groups) &&
       read_records(reader, &table.values, tt_u32(chunk, 32), &table.counters) &&
       read_records(reader, &table.values, tt_u32(chunk, 36), &table.components)) {
      for (enum amd_cache cache = 0; cache < AMD_CACHE_COUNT; cache++)
         read_cache(reader, &table, cache);
   }
   gt_array_finish(&table.groups);
   gt_array_finish(&table.counters);
   gt_array_finish(&table.components);
}

void
tt_read_counter_chunks(struct tt_counters *counters, struct tt_capture *capture)
{
   for (uint32_t i = 0; capture->container == TT_CONTAINER_B00P && i < capture->chunks.count; i++) {
      struct tt_chunk *chunk = &capture->chunks.items[i];
      struct counter_reader reader = {counters,
                                      capture,
                                      {i + 1, chunk->offset},
                                      tt_slice(capture->bytes, chunk->offset, chunk->size)};
      const unsigned type = tt_u8(reader.chunk, 0);
      if (type != TYPE_EVENTS && type != TYPE_SUMS)
         continue;

      chunk->is_known = type == TYPE_SUMS
                           ? chunk->major == 0
                           : chunk->major == 2 || (chunk->major == 1 && chunk->minor == 3);
      chunk->is_read = chunk->is_known && !tt_has_caches(counters);
      if (!chunk->is_read)
         continue;

      tt_counters_finish(counters);
      *counters = (struct tt_counters){.site = reader.site};
      if (type == TYPE_SUMS)
         read_sums(&reader);
      else
         read_events(&reader, chunk->major == 1);
      tt_release(capture->input, reader.chunk);
   }
}
