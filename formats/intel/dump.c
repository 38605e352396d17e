/* SPDX-License-Identifier: MIT */
#include "formats/intel/dump.h"

#include <errno.h>
#include <stdio.h>

#include "formats/stream/log_prefix.h"

/* Reading */

struct dump_engine *
dump_engine(struct dump *dump, const struct intel_engine *id)
{
   for (unsigned i = 0; i < dump->engine_count; i++) {
      if (!strcmp(dump->engines[i].id.name, id->name))
         return &dump->engines[i];
   }
   if (dump->engine_count == DUMP_MAX_ENGINES)
      return NULL;

   const unsigned index = dump->engine_count++;
   dump->engines[index] = (struct dump_engine){.id = *id, .memory = &dump->memories[index]};
   return &dump->engines[index];
}

bool
dump_read_pci_id(struct dump *dump, struct text_span line)
{
   return !dump->pci_id && span_take(&line, "PCI ID :") && span_take_hex(&line, &dump->pci_id);
}

bool
dump_take_version(struct dump_version *version, struct text_span text, uint64_t line)
{
   struct dump_version found = {line};

   if (!span_take_decimal(&text, &found.major) || !found.major ||
       (span_take(&text, ".") && !span_take_decimal(&text, &found.minor)))
      return false;
   *version = found;
   return true;
}

void
dump_note_unread(struct dump_unread_line *unread, struct text_span text, uint64_t line)
{
   if (!unread->number)
      *unread = (struct dump_unread_line){line, text};
}

void
dump_name_error(char *out, size_t size, unsigned error)
{
   static const char *const names[] = {
      [EINTR] = ", EINTR",   [EIO] = ", EIO",     [EAGAIN] = ", EAGAIN", [ENOMEM] = ", ENOMEM",
      [EFAULT] = ", EFAULT", [EBUSY] = ", EBUSY", [ENODEV] = ", ENODEV", [EINVAL] = ", EINVAL",
   };

   snprintf(out, size, "error -%u%s", error,
            error < ARRAY_SIZE(names) && names[error] ? names[error] : "");
}

bool
dump_take_address(struct text_span *text, uint64_t *address)
{
   const unsigned digits = span_take_hex(text, address);
   struct text_span rest = *text;
   uint64_t low;

   /* A word with a colon after it is the offset of an old dump's first line of data. */
   span_take(&rest, "_");
   if (digits == 8 && span_take_hex(&rest, &low) == 8) {
      struct text_span after = rest;
      while (after.at < after.end && (*after.at == ' ' || *after.at == '\t'))
         after.at++;
      if (span_is_empty(after) || *after.at != ':') {
         *address = *address << 32 | low;
         *text = rest;
      }
   }
   return digits == 8 || digits == 16;
}

static void
set_register(struct dump_engine *engine, enum dump_register index, uint64_t value)
{
   if (!engine->has[index])
      engine->registers[index] = value;
   engine->has[index] = true;
}

bool
dump_read_register(struct dump_engine *engine, struct text_span line)
{
   static const struct {
      const char *key;
      enum dump_register index;
   } keys[] = {
      {"ACTHD :", DUMP_ACTHD},
      {"ACTHD_LDW :", DUMP_ACTHD},
      {"ACTHD_UDW :", DUMP_ACTHD_HIGH},
      {"IPEHR :", DUMP_IPEHR},
      {"START :", DUMP_START},
      {"HEAD :", DUMP_HEAD},
      {"TAIL :", DUMP_TAIL},
      {"RING_START :", DUMP_START},
      {"RING_HEAD :", DUMP_HEAD},
      {"RING_TAIL :", DUMP_TAIL},
      {"batch : [", DUMP_BATCH_START},
      {"MODE :", DUMP_MI_MODE}, /* i915's name; xe's RING_MODE is another register */
      {"RING_MI_MODE :", DUMP_MI_MODE},
   };
   uint64_t value, request;

   for (unsigned i = 0; i < ARRAY_SIZE(keys); i++) {
      if (!span_take(&line, keys[i].key))
         continue;

      /* A line that was cut short leaves a piece of a number. */
      if (!dump_take_address(&line, &value) || span_take_hex(&line, &request))
         return false;
      set_register(engine, keys[i].index, value);

      if (keys[i].index == DUMP_HEAD && span_take(&line, "[") && span_take_hex(&line, &request))
         set_register(engine, DUMP_REQUEST_HEAD, request);
      if (keys[i].index == DUMP_TAIL && span_find(&line, ",") && span_take_hex(&line, &request))
         set_register(engine, DUMP_REQUEST_TAIL, request);
      return true;
   }
   return false;
}

void
dump_add_blob(struct dump_memory *memory, const struct blob *blob)
{
   stream_image_add(&memory->image, blob->address, (struct stream_bytes){0});
   need_memory(gt_array_push(&memory->blobs, *blob));
}

/* Memory */

const struct blob *
dump_find_blob(struct dump_memory *memory, uint64_t address)
{
   const struct stream_buffer *buffer = stream_image_find(&memory->image, address);
   if (!buffer || (buffer->address ^ address) & INTEL_GLOBAL)
      return NULL;

   struct blob *blob = &memory->blobs.items[buffer->number];
   if (blob->stated_size && address - blob->address >= blob->stated_size)
      return NULL;
   if (!blob->is_unpacked && !blob->error)
      blob_unpack(blob, memory->bytes_left);
   return blob;
}

struct stream_bytes
dump_bytes_at(struct dump_memory *memory, uint64_t address)
{
   const struct blob *blob = dump_find_blob(memory, address);

   return stream_buffer_from(
      blob ? &(struct stream_buffer){blob->address, {blob->data, blob->size}} : NULL, address);
}

/* Rings and contexts are global. The dump does not say which space a batch is in. */
static struct stream_bytes
map(struct stream_memory *base, uint64_t address)
{
   struct dump_memory *memory = container_of(base, struct dump_memory, base);
   const struct stream_bytes bytes = dump_bytes_at(memory, address);

   return bytes.size ? bytes : dump_bytes_at(memory, address & ~INTEL_GLOBAL);
}

struct stream_bytes
dump_ring_of(const struct dump_engine *engine)
{
   const struct blob *blob =
      engine->has_ring ? dump_find_blob(engine->memory, INTEL_GLOBAL | engine->ring) : NULL;

   return blob && !blob->damage && blob->size <= INTEL_RING_OFFSET_MASK + 4
             ? (struct stream_bytes){blob->data, blob->size & ~3u}
             : (struct stream_bytes){0};
}

/* Outside a batch, ACTHD repeats HEAD: a count of wraps, and an offset into the ring. */
static bool
repeats_head(const struct dump_engine *engine, uint64_t acthd)
{
   const uint64_t head = engine->registers[DUMP_HEAD];

   /* Early versions of xe print HEAD without the count. */
   return engine->has[DUMP_HEAD] &&
          (acthd == head || (acthd <= UINT32_MAX && (acthd & INTEL_RING_OFFSET_MASK) == head &&
                             head && !dump_find_blob(engine->memory, acthd)));
}

struct dump_position
dump_engine_position(const struct dump_engine *engine)
{
   const uint64_t *registers = engine->registers;
   const uint64_t acthd =
      (registers[DUMP_ACTHD_HIGH] << 32 | registers[DUMP_ACTHD]) & STREAM_ADDRESS_MASK;
   const uint64_t ring = engine->has_ring ? engine->ring : registers[DUMP_START];
   const bool knows_ring = engine->has_ring || ring;
   const bool is_in_buffer = dump_bytes_at(engine->memory, acthd).size;
   const uint32_t head = registers[DUMP_HEAD] & INTEL_RING_OFFSET_MASK;
   uint32_t offset;

   /* An engine that is idle or has been reset reads as zeroes. */
   if (!engine->has[DUMP_ACTHD] || (!acthd && !registers[DUMP_IPEHR] && !is_in_buffer))
      return (struct dump_position){0};

   if (repeats_head(engine, acthd))
      offset = acthd & INTEL_RING_OFFSET_MASK;
   else if (knows_ring && !is_in_buffer &&
            (acthd - ring < dump_ring_of(engine).size || acthd - ring == head))
      offset = acthd - ring;
   else
      return (struct dump_position){true, acthd};

   return (struct dump_position){
      knows_ring, knows_ring ? INTEL_GLOBAL | ((ring + offset) & STREAM_ADDRESS_MASK) : 0, true,
      offset};
}

/* The whole dump */

void
dump_init(struct dump *dump, dump_reader *read, const struct input *input)
{
   struct dump_memory *const end = dump->memories + DUMP_MAX_ENGINES;
   struct line_reader lines;

   *dump = (struct dump){.bytes_left = (uint64_t)DUMP_MAX_UNPACKED_MIB << 20};
   for (struct dump_memory *memory = dump->memories; memory < end; memory++) {
      *memory = (struct dump_memory){.base.map = map, .bytes_left = &dump->bytes_left};
      stream_image_init(&memory->image);
   }

   line_reader_init(&lines, input);
   lines.style.skip_prefix = span_skip_log_prefix;
   read(dump, &lines);
   dump->line_count = lines.number;
   for (struct dump_memory *memory = dump->memories; memory < end; memory++)
      stream_image_sort(&memory->image);
}

void
dump_finish(struct dump *dump)
{
   for (unsigned i = 0; i < DUMP_MAX_ENGINES; i++) {
      struct dump_memory *memory = &dump->memories[i];

      gt_array_foreach(blob, &memory->blobs)
         blob_finish(blob);
      gt_array_finish(&memory->blobs);
      stream_image_finish(&memory->image);
   }
}
