/* SPDX-License-Identifier: MIT */

/*
 * The container of AMD's recent drivers: chunks, each a header and data that may
 * be compressed, and an index of them. Records are C structures with natural padding.
 */
#include <inttypes.h>
#include <zstd.h>

#include "formats/rgp/container.h"

#define FILE_HEADER_BYTES 32
#define ENTRY_BYTES 64
#define STREAM_HEADER_BYTES 40

/* All chunks together unpack to at most this many times the file, or to the floor. */
#define MAX_EXPANSION 1000
#define EXPANSION_FLOOR (16u << 20)

struct chunk {
   struct tt_capture *capture;
   struct tt_site site, header_site; /* of the data, and of the header */
   struct tt_bytes header, data;
   bool is_compressed;
   uint64_t unpacked_size;
};

/* Nothing inside compressed data has an offset in the file. */
static struct tt_site
site_in(const struct chunk *chunk, const struct tt_bytes record, uint64_t offset)
{
   return tt_site_at(chunk->site,
                     chunk->is_compressed ? 0 : record.data - chunk->data.data + offset);
}

static void
read_stream(const struct chunk *chunk)
{
   const struct tt_bytes header = chunk->header;

   tt_add_payload(chunk->capture, (struct tt_payload){
                                     .site = chunk->site,
                                     .description = chunk->header_site,
                                     .bytes = chunk->data,
                                     .is_compressed = chunk->is_compressed,
                                     .size = chunk->unpacked_size,
                                     .engine = tt_u32(header, 4),
                                     .generation = tt_generation_of_version(tt_u32(header, 8)),
                                     .instrumentation = tt_u32(header, 12),
                                     .traced_unit = tt_u32(header, 20),
                                  });
}

static void
read_asic(const struct chunk *chunk, struct tt_bytes record)
{
   struct tt_device *device = &chunk->capture->device;

   /* There is one for each GPU of the machine, and the first is the one that was traced. */
   if (device->site.chunk)
      return;

   *device = (struct tt_device){
      .site = chunk->site,
      .clocks_site = site_in(chunk, record, 8),
      .level_site = site_in(chunk, record, 104),
      .lds_site = site_in(chunk, record, 156),
      .shader_hz = tt_u64(record, 8),
      .memory_hz = tt_u64(record, 16),
      .timestamp_hz = tt_u64(record, 24),
      .cus_per_engine = tt_u32(record, 68),
      .simds_per_cu = tt_u32(record, 72),
      .waves_per_simd = tt_u32(record, 76),
      .major = tt_u16(record, 104),
      .minor = tt_u16(record, 106),
      .lds_bytes = tt_u32(record, 156),
   };
   tt_text(device->name, sizeof(device->name), record, 160);
   tt_read_cu_masks(device, tt_slice(record, 444, 128));
}

static void
read_api(const struct chunk *chunk, struct tt_bytes record)
{
   static const char *const names[] = {
      "generic", "Direct3D 9", "Direct3D 11", "Direct3D 12", "Vulkan",
      "OpenGL",  "OpenCL",     "unknown",     "HIP",
   };
   const uint32_t api = tt_u32(record, 0);

   chunk->capture->api = api < ARRAY_SIZE(names) ? names[api] : "unknown";
}

static void
read_code_object(const struct chunk *chunk, struct tt_bytes elf)
{
   tt_add_code_object(chunk->capture, chunk->site, elf, tt_read_hash(chunk->header, 8));
}

static void
read_load(const struct chunk *chunk, struct tt_bytes record)
{
   const struct tt_load load = {site_in(chunk, record, 0), tt_read_hash(record, 16),
                                tt_u64(record, 8)};

   if (tt_u32(record, 4) == 0) /* 1 is an unload */
      tt_add_record(chunk->capture, loads, chunk->site, load);
}

static void
read_correlation(const struct chunk *chunk, struct tt_bytes record)
{
   struct tt_pipeline pipeline = {site_in(chunk, record, 0), tt_u64(record, 8),
                                  tt_read_hash(record, 16)};

   tt_text(pipeline.name, sizeof(pipeline.name), record, 32);
   tt_add_record(chunk->capture, pipelines, chunk->site, pipeline);
}

static void
read_link(const struct chunk *chunk, struct tt_bytes record)
{
   const struct tt_link link = {tt_read_hash(record, 0), tt_read_hash(record, 16)};

   tt_add_record(chunk->capture, links, chunk->site, link);
}

static void
read_queue_event(const struct chunk *chunk, struct tt_bytes record)
{
   const struct tt_submit submit = {tt_u32(record, 20), tt_u64(record, 40), tt_u64(record, 56)};

   if (tt_u32(record, 16) == 0) /* the others are semaphores and presents */
      tt_add_record(chunk->capture, submits, chunk->site, submit);
}

/* Older versions have other layouts. Newer ones have only ever added to the end. */
static const struct rdf_chunk_type {
   const char *name;
   uint32_t version;
   void (*read)(const struct chunk *chunk, struct tt_bytes record);
   uint32_t record_bytes;
   bool is_table; /* whose header is the number of records */
} chunk_types[] = {
   {"SqttData", 4},
   {"AsicInfo", 3, read_asic, 416},
   {"ApiInfo", 2, read_api, 8},
   {"CodeObject", 2, read_code_object, 1},
   {"COLoadEvent", 3, read_load, 40, true},
   {"PsoCorrelation", 3, read_correlation, 96, true},
   {"COCorrelation", 4, read_link, 40, true},
   {"QueueEvent", 1, read_queue_event, 72},
   {"ClockCalibration"}, /* its CPU clock depends on the system, and is not named */
   {"QueueInfo"},
   {"SpmSession"},
   {"SpmCounterData"},
   {"TraceConfig"},
};

static const struct rdf_chunk_type *const stream_type = &chunk_types[0];

static void
read_records(const struct chunk *chunk, const struct rdf_chunk_type *type)
{
   const uint32_t count = type->is_table ? tt_u32(chunk->header, 0) : 1;
   const uint64_t room = chunk->data.size / type->record_bytes;
   const uint64_t size = count && count <= room ? chunk->data.size / count : type->record_bytes;

   if (count > room)
      tt_capture_note(chunk->capture, TT_RULE_STRUCTURE, chunk->site,
                      "only %" PRIu64 " of %u records fit the chunk", room, count);
   for (uint64_t i = 0; i < MIN2(count, room); i++)
      type->read(chunk, tt_slice(chunk->data, i * size, size));
}

static bool
unpack_and_read(struct chunk chunk, const struct rdf_chunk_type *type)
{
   if (chunk.unpacked_size > (uint64_t)TT_MAX_CHUNK_MIB << 20) {
      tt_capture_note(chunk.capture, TT_RULE_LIMIT, chunk.site,
                      "the chunk unpacks to more than %u MiB, and is not read", TT_MAX_CHUNK_MIB);
      return false;
   }

   uint8_t *data = tt_allocate(chunk.unpacked_size, 1);
   const size_t size = ZSTD_decompress(data, chunk.unpacked_size, chunk.data.data, chunk.data.size);

   chunk.data = (struct tt_bytes){data, size};
   if (ZSTD_isError(size))
      tt_capture_note(chunk.capture, TT_RULE_STRUCTURE, chunk.site, "cannot unpack the chunk: %s",
                      ZSTD_getErrorName(size));
   else
      read_records(&chunk, type);
   free(data);
   return !ZSTD_isError(size);
}

/* False if the chunk was skipped. */
static bool
read_chunk(const struct chunk *chunk, const struct rdf_chunk_type *type, uint64_t *budget)
{
   const uint64_t size = chunk->is_compressed ? chunk->unpacked_size : chunk->data.size;

   if (size > *budget) {
      tt_capture_note(chunk->capture, TT_RULE_LIMIT, chunk->site,
                      "with this chunk the file unpacks to more than %u times its size, so the "
                      "chunk is not read",
                      MAX_EXPANSION);
      return false;
   }
   *budget -= size;

   bool is_read = true;
   if (type == stream_type) {
      read_stream(chunk);
      return true;
   }
   if (chunk->is_compressed)
      is_read = unpack_and_read(*chunk, type);
   else
      read_records(chunk, type);
   tt_release(chunk->capture->input, chunk->data);
   return is_read;
}

static const struct rdf_chunk_type *
find_type(const char *name)
{
   for (unsigned i = 0; i < ARRAY_SIZE(chunk_types); i++) {
      if (!strcmp(chunk_types[i].name, name))
         return &chunk_types[i];
   }
   return NULL;
}

static void
read_entry(struct tt_capture *capture, uint64_t offset, uint64_t *budget)
{
   const struct tt_bytes file = capture->bytes, entry = tt_slice(file, offset, ENTRY_BYTES);
   const uint8_t compression = tt_u8(entry, 16);
   const struct tt_site site = {capture->chunks.count + 1, offset};

   const struct chunk chunk = {
      .capture = capture,
      .header_site = {site.chunk, tt_u64(entry, 24)},
      .header = tt_slice(file, tt_u64(entry, 24), tt_u64(entry, 32)),
      .site = {site.chunk, tt_u64(entry, 40)},
      .data = tt_slice(file, tt_u64(entry, 40), tt_u64(entry, 48)),
      .is_compressed = compression,
      .unpacked_size = tt_u64(entry, 56),
   };
   struct tt_chunk listed = {
      .offset = chunk.site.offset,
      .size = chunk.data.size,
      .major = tt_u32(entry, 20),
   };
   tt_text(listed.name, 17, entry, 0);

   const struct rdf_chunk_type *type = find_type(listed.name);
   listed.is_known = type && listed.major >= type->version;

   if (chunk.header.size < tt_u64(entry, 32) || chunk.data.size < tt_u64(entry, 48))
      tt_capture_note(capture, TT_RULE_STRUCTURE, site, "the chunk reaches past the file's end");
   if (compression > 1)
      tt_capture_note(capture, TT_RULE_STRUCTURE, site, "unknown compression %u", compression);
   else if (listed.is_known && type->version)
      listed.is_read = read_chunk(&chunk, type, budget);
   tt_push(&capture->chunks, listed);
}

static bool
looks_like_stream(struct tt_bytes rest)
{
   if (rest.size < STREAM_HEADER_BYTES + 8 || rest.data[12] != 1 || tt_u32(rest, 12) != 1 ||
       tt_u32(rest, 4) >= TT_MAX_STREAMS || !tt_generation_of_version(tt_u32(rest, 8)))
      return false;

   const uint64_t start = tt_u64(rest, STREAM_HEADER_BYTES);
   return (uint32_t)start == ZSTD_MAGICNUMBER ||
          tt_header_parse(start).generation == tt_generation_of_version(tt_u32(rest, 8));
}

/* The offset of the next stream's header, or the end of the file. */
static uint64_t
find_stream(const struct tt_capture *capture, uint64_t offset)
{
   const uint64_t step = 1 << 20;

   for (; offset < capture->bytes.size; offset++) {
      if (looks_like_stream(tt_slice(capture->bytes, offset, UINT64_MAX)))
         break;
      if (offset % step == 0)
         tt_release(capture->input, tt_slice(capture->bytes, offset - step, step));
   }
   return MIN2(offset, capture->bytes.size);
}

/* The index is written last, so a file that was cut short has none. Streams can be recognised. */
static void
salvage_streams(struct tt_capture *capture, uint64_t budget)
{
   const struct tt_bytes file = capture->bytes;
   uint64_t offset = find_stream(capture, FILE_HEADER_BYTES);

   while (offset < file.size && capture->chunks.count < TT_MAX_STREAMS) {
      const uint64_t start = offset + STREAM_HEADER_BYTES;
      const uint64_t next = find_stream(capture, start);
      struct chunk chunk = {
         .capture = capture,
         .header_site = {capture->chunks.count + 1, offset},
         .header = tt_slice(file, offset, STREAM_HEADER_BYTES),
         .site = {capture->chunks.count + 1, start},
         .data = tt_slice(file, start, next - start),
         .is_compressed = tt_u32(file, start) == ZSTD_MAGICNUMBER,
      };

      /* The stream has the size in its header, unless it was cut short. */
      chunk.unpacked_size = MIN2(tt_u64(chunk.header, 24), chunk.data.size * MAX_EXPANSION);
      if (chunk.is_compressed) {
         const size_t frame = ZSTD_findFrameCompressedSize(chunk.data.data, chunk.data.size);
         chunk.data = tt_slice(chunk.data, 0, frame); /* an error is a huge number */
      } else {
         chunk.data = tt_slice(chunk.data, 0, chunk.unpacked_size);
      }

      struct tt_chunk listed = {"SqttData", start, chunk.data.size, .is_known = true};
      listed.is_read = read_chunk(&chunk, stream_type, &budget);
      tt_push(&capture->chunks, listed);
      offset = next;
   }
}

void
tt_read_rdf(struct tt_capture *capture)
{
   const struct tt_bytes file = capture->bytes;
   const uint64_t start = tt_u64(file, 16), size = tt_u64(file, 24);
   const struct tt_bytes index = tt_slice(file, start, start < FILE_HEADER_BYTES ? 0 : size);
   uint64_t budget = MAX2(file.size * (uint64_t)MAX_EXPANSION, EXPANSION_FLOOR);

   if (tt_u32(file, 8) != 3)
      tt_capture_note(capture, TT_RULE_STRUCTURE, (struct tt_site){0, 8},
                      "the format's version is %u, not 3", tt_u32(file, 8));

   for (uint64_t at = 0; at + ENTRY_BYTES <= index.size; at += ENTRY_BYTES) {
      if (!tt_has_room(capture, capture->chunks.count, TT_MAX_RECORDS, "chunks",
                       (struct tt_site){0, start + at}))
         break;
      read_entry(capture, start + at, &budget);
   }

   if (!index.size || index.size < size || size % ENTRY_BYTES) {
      tt_capture_note(capture, TT_RULE_STRUCTURE, (struct tt_site){0, 16},
                      "the index of chunks is missing or cut short");
      if (!capture->payloads.count)
         salvage_streams(capture, budget);
   }
}
