/* SPDX-License-Identifier: MIT */

/* The container of Mesa and of AMD's older drivers: a header, then chunks to the end. */
#include <inttypes.h>
#include <stdio.h>

#include "formats/rgp/container.h"

#define FILE_HEADER_BYTES 56
#define CHUNK_HEADER_BYTES 16
#define TABLE_HEADER_BYTES 32
#define DATA_HEADER_BYTES 24
#define TYPE_DESCRIPTION 1
#define TYPE_DATA 2

struct b00p_reader {
   struct tt_capture *capture;
   struct tt_site site;   /* of the chunk that is being read */
   struct tt_bytes chunk; /* with its header, as all offsets here are */

   /* A stream's description comes first, in a chunk of the same index. */
   struct tt_payload described[256];
};

#define DAMAGE(reader, offset, ...)                                                                \
   tt_capture_note((reader)->capture, TT_RULE_STRUCTURE, tt_site_at((reader)->site, offset),       \
                   __VA_ARGS__)

static void
read_asic(struct b00p_reader *reader)
{
   static const uint8_t levels[][2] = {
      [1] = {6, 0},  [2] = {7, 0},  [3] = {8, 0},   [4] = {8, 1},   [5] = {9, 0},
      [7] = {10, 1}, [9] = {10, 3}, [12] = {11, 0}, [13] = {11, 5}, [16] = {12, 0},
   };
   const struct tt_bytes chunk = reader->chunk;
   const uint32_t level = tt_u32(chunk, 96) < ARRAY_SIZE(levels) ? tt_u32(chunk, 96) : 0;
   struct tt_device *device = &reader->capture->device;

   *device = (struct tt_device){
      .site = reader->site,
      .clocks_site = tt_site_at(reader->site, 24),
      .level_site = tt_site_at(reader->site, 96),
      .lds_site = tt_site_at(reader->site, 148),
      .major = levels[level][0],
      .minor = levels[level][1],
      .shader_hz = tt_u64(chunk, 24),
      .memory_hz = tt_u64(chunk, 32),
      .cus_per_engine = tt_u32(chunk, 60),
      .simds_per_cu = tt_u32(chunk, 64),
      .waves_per_simd = tt_u32(chunk, 68),
      .lds_bytes = tt_u32(chunk, 148),
      .timestamp_hz = tt_u64(chunk, 424),
   };
   tt_text(device->name, sizeof(device->name), chunk, 152);
   tt_read_cu_masks(device, tt_slice(chunk, 460, 128));
}

static void
read_description(struct b00p_reader *reader)
{
   const struct tt_bytes chunk = reader->chunk;

   reader->described[tt_u8(chunk, 1)] = (struct tt_payload){
      .description = reader->site,
      .engine = tt_u32(chunk, 16),
      .generation = tt_generation_of_version(tt_u32(chunk, 20)),
      .instrumentation = tt_u16(chunk, 24),
      .traced_unit = chunk.size >= 32 ? (int64_t)tt_u32(chunk, 28) : -1,
   };
}

static void
read_data(struct b00p_reader *reader)
{
   const struct tt_bytes chunk = reader->chunk;
   const uint8_t index = tt_u8(chunk, 1);
   const uint32_t offset = tt_u32(chunk, 16), size = tt_u32(chunk, 20);
   struct tt_payload payload = reader->described[index];

   if (!payload.description.chunk) {
      DAMAGE(reader, 1, "no description with index %u comes before this stream", index);
      payload = (struct tt_payload){.engine = index, .traced_unit = -1};
   }

   payload.site = tt_site_at(reader->site, DATA_HEADER_BYTES);
   payload.bytes = tt_slice(chunk, DATA_HEADER_BYTES, size);
   if (offset != (uint32_t)payload.site.offset)
      DAMAGE(reader, 16, "the stream is said to start at %u, not at %" PRIu64, offset,
             payload.site.offset);
   if (payload.bytes.size < size && chunk.size == tt_u32(chunk, 8))
      DAMAGE(reader, 20, "a stream of %u bytes does not fit its chunk", size);
   tt_add_payload(reader->capture, payload);
}

static void
read_api(struct b00p_reader *reader)
{
   static const char *const names[] = {"Direct3D 12", "Vulkan", "generic", "OpenCL", NULL, "HIP"};
   const uint32_t api = tt_u32(reader->chunk, 16);

   reader->capture->api = api < ARRAY_SIZE(names) && names[api] ? names[api] : "unknown";
}

/* How many records of a table are really there. */
static uint32_t
count_records(struct b00p_reader *reader, uint64_t first, uint32_t count, uint32_t size,
              uint32_t least)
{
   if (count && size < least) {
      DAMAGE(reader, 0, "a record has %u bytes, and needs %u", size, least);
      return 0;
   }

   const uint64_t room = count ? tt_slice(reader->chunk, first, UINT64_MAX).size / size : 0;
   if (count > room)
      DAMAGE(reader, 0, "only %" PRIu64 " of %u records fit the chunk", room, count);
   return MIN2(count, room);
}

static void
read_queue_timings(struct b00p_reader *reader)
{
   const struct tt_bytes chunk = reader->chunk;
   const uint64_t first = TABLE_HEADER_BYTES + (uint64_t)tt_u32(chunk, 20);
   const uint32_t stated = tt_u32(chunk, 24), size = stated ? tt_u32(chunk, 28) / stated : 0;
   const uint32_t count = count_records(reader, first, stated, size, 56);

   for (uint64_t i = 0; i < count; i++) {
      const struct tt_bytes event = tt_slice(chunk, first + i * size, size);
      const struct tt_submit submit = {tt_u32(event, 4), tt_u64(event, 24), tt_u64(event, 40)};

      if (tt_u32(event, 0) == 0) /* the others are semaphores and presents */
         tt_add_record(reader->capture, submits, reader->site, submit);
   }
}

static void
read_calibration(struct b00p_reader *reader)
{
   const struct tt_clock_sample sample = {tt_u64(reader->chunk, 16), tt_u64(reader->chunk, 24)};

   tt_add_record(reader->capture, samples, reader->site, sample);
}

static void
read_cpu(struct b00p_reader *reader)
{
   reader->capture->cpu_hz = tt_u64(reader->chunk, 88);
}

static void
read_code_objects(struct b00p_reader *reader)
{
   const uint32_t count = tt_u32(reader->chunk, 28);
   uint64_t offset = TABLE_HEADER_BYTES;

   for (uint32_t i = 0; i < count; i++) {
      const uint32_t size = tt_u32(reader->chunk, offset);
      const struct tt_bytes elf = tt_slice(reader->chunk, offset + 4, size);

      if (!size || elf.size < size) {
         DAMAGE(reader, offset, "code object %u of %u is empty or does not fit the chunk", i + 1,
                count);
         return;
      }
      tt_add_code_object(reader->capture, tt_site_at(reader->site, offset), elf,
                         (struct tt_hash){0});
      tt_release(reader->capture->input, elf);
      offset += 4 + (uint64_t)size;
   }
}

static void
read_table(struct b00p_reader *reader, uint32_t least,
           void (*read)(struct tt_capture *, struct tt_site, struct tt_bytes))
{
   const uint32_t size = tt_u32(reader->chunk, 24);
   const uint32_t count =
      count_records(reader, TABLE_HEADER_BYTES, tt_u32(reader->chunk, 28), size, least);

   for (uint64_t i = 0, offset = TABLE_HEADER_BYTES; i < count; i++, offset += size)
      read(reader->capture, tt_site_at(reader->site, offset),
           tt_slice(reader->chunk, offset, size));
}

static void
read_load(struct tt_capture *capture, struct tt_site site, struct tt_bytes record)
{
   const struct tt_load load = {site, tt_read_hash(record, 16), tt_u64(record, 8)};

   if (tt_u32(record, 0) == 0) /* 1 is an unload */
      tt_add_record(capture, loads, site, load);
}

static void
read_loads(struct b00p_reader *reader)
{
   read_table(reader, 40, read_load);
}

static void
read_correlation(struct tt_capture *capture, struct tt_site site, struct tt_bytes record)
{
   struct tt_pipeline pipeline = {site, tt_u64(record, 0), tt_read_hash(record, 8)};

   tt_text(pipeline.name, sizeof(pipeline.name), record, 24);
   tt_add_record(capture, pipelines, site, pipeline);
}

static void
read_correlations(struct b00p_reader *reader)
{
   read_table(reader, 24, read_correlation);
}

static const struct b00p_chunk_type {
   const char *name;
   void (*read)(struct b00p_reader *reader);
   uint32_t least_bytes;
} chunk_types[256] = {
   [0] = {"ASIC info", read_asic, 408},
   [TYPE_DESCRIPTION] = {"SQTT description", read_description, 28},
   [TYPE_DATA] = {"SQTT data", read_data, DATA_HEADER_BYTES},
   [3] = {"API info", read_api, 24},
   [5] = {"queue timings", read_queue_timings, TABLE_HEADER_BYTES},
   [6] = {"clock calibration", read_calibration, 32},
   [7] = {"CPU info", read_cpu, 96},
   [8] = {"counters"},
   [9] = {"code objects", read_code_objects, TABLE_HEADER_BYTES},
   [10] = {"loader events", read_loads, TABLE_HEADER_BYTES},
   [11] = {"pipeline correlation", read_correlations, TABLE_HEADER_BYTES},
   [13] = {"fabric counters"},
   [14] = {"instrumentation table"},
   [128] = {"derived counters"},
};

static bool
looks_like_chunk(struct tt_bytes file, uint64_t offset)
{
   const struct tt_bytes rest = tt_slice(file, offset, UINT64_MAX);
   const struct b00p_chunk_type *type = &chunk_types[tt_u8(rest, 0)];
   const uint32_t size = tt_u32(rest, 8);

   /* Counters are read later, when the GPU is known. They come last. */
   if ((tt_u32(rest, 0) == 8 || tt_u32(rest, 0) == 128) && size == rest.size)
      return size >= TABLE_HEADER_BYTES;

   if (!type->read || size < type->least_bytes || tt_u16(rest, 2) || tt_u16(rest, 4) > 15 ||
       tt_u16(rest, 6) > 2 || tt_u32(rest, 12) || rest.size < CHUNK_HEADER_BYTES)
      return false;

   /* Streams and most tables repeat their own offset. Others must end where a chunk may start. */
   const uint32_t own_offset = tt_u32(rest, 16);
   if (type->least_bytes == DATA_HEADER_BYTES && own_offset == offset + DATA_HEADER_BYTES)
      return true;
   if (type->least_bytes == TABLE_HEADER_BYTES && own_offset == offset)
      return true;
   return size <= 1024 && size + (uint64_t)CHUNK_HEADER_BYTES <= rest.size &&
          chunk_types[tt_u8(rest, size)].name && !tt_u16(rest, size + 2) &&
          tt_u32(rest, size + 8) >= DATA_HEADER_BYTES && !tt_u32(rest, size + 12);
}

/* The next thing that looks like a chunk, or the end of the file. */
static uint64_t
find_chunk(const struct tt_capture *capture, uint64_t offset)
{
   const uint64_t step = 1 << 20;

   for (; offset < capture->bytes.size; offset += 4) {
      if (looks_like_chunk(capture->bytes, offset))
         return offset;
      if (offset % step < 4 && offset >= step)
         tt_release(capture->input, tt_slice(capture->bytes, offset - step, step));
   }
   return capture->bytes.size;
}

/* Returns the offset of the next. */
static uint64_t
read_chunk(struct b00p_reader *reader, uint64_t offset)
{
   struct tt_capture *capture = reader->capture;
   const struct tt_bytes rest = tt_slice(capture->bytes, offset, UINT64_MAX);
   const struct b00p_chunk_type *type = &chunk_types[tt_u8(rest, 0)];
   const uint32_t stated = tt_u32(rest, 8);
   const bool fits = stated >= CHUNK_HEADER_BYTES && stated <= rest.size;

   struct tt_chunk chunk = {
      .offset = offset,
      .size = fits ? stated : find_chunk(capture, offset + CHUNK_HEADER_BYTES) - offset,
      .major = tt_u16(rest, 6),
      .minor = tt_u16(rest, 4),
      .is_known = type->name,
   };
   chunk.is_read = type->read && chunk.size >= type->least_bytes;
   if (type->name)
      snprintf(chunk.name, sizeof(chunk.name), "%s", type->name);
   else
      snprintf(chunk.name, sizeof(chunk.name), "type %u", tt_u8(rest, 0));
   tt_push(&capture->chunks, chunk);

   reader->site = (struct tt_site){capture->chunks.count, offset};
   reader->chunk = tt_slice(rest, 0, chunk.size);
   if (!fits && stated > rest.size && chunk.size == rest.size)
      DAMAGE(reader, 8, "the file ends after %zu of the chunk's %u bytes", rest.size, stated);
   else if (!fits)
      DAMAGE(reader, 8, "the chunk cannot have %u bytes; reading on at offset %" PRIu64, stated,
             offset + chunk.size);
   else if (chunk.size < type->least_bytes)
      DAMAGE(reader, 8, "the chunk has %u bytes, and needs %u", stated, type->least_bytes);

   if (chunk.is_read)
      type->read(reader);
   return offset + chunk.size;
}

void
tt_read_b00p(struct tt_capture *capture)
{
   const struct tt_bytes file = capture->bytes;
   struct b00p_reader reader = {.capture = capture};
   uint64_t offset = tt_u32(file, 16);

   if (file.size < FILE_HEADER_BYTES) {
      DAMAGE(&reader, 0, "the file ends inside its header");
      return;
   }
   if (tt_u32(file, 4) != 1)
      DAMAGE(&reader, 4, "the format's major version is %u, not 1", tt_u32(file, 4));
   if (offset < FILE_HEADER_BYTES || offset > file.size) {
      DAMAGE(&reader, 16, "the first chunk cannot be at offset %" PRIu64, offset);
      offset = FILE_HEADER_BYTES;
   }

   while (offset + CHUNK_HEADER_BYTES <= file.size) {
      if (!tt_has_room(capture, capture->chunks.count, TT_MAX_RECORDS, "chunks", reader.site))
         return;
      offset = read_chunk(&reader, offset);
   }
   if (offset < file.size)
      tt_capture_note(capture, TT_RULE_STRUCTURE, (struct tt_site){0, offset},
                      "the file ends inside a chunk's header");
}
