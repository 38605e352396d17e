/* SPDX-License-Identifier: MIT */

/*
 * xe's device coredump, from /sys/class/drm/cardN/device/devcoredump/data. It has
 * one job, with the engines that could have run it and the buffers of its address
 * space. Kernels have moved lines between its sections, so each line is known by
 * its own form.
 */
#include <stdio.h>

#include "formats/intel/dump.h"
#include "formats/intel/formats.h"

struct xe_reader {
   struct dump *dump;
   struct line_reader *lines;
   struct dump_engine *engine; /* whose registers these are */
   struct intel_engine queue;  /* of the job: the right class, with the queue's number */

   uint64_t batches[DUMP_MAX_ENGINES];
   unsigned batch_count;
   uint64_t address, length; /* of the last buffer that gave its length */

   bool is_media_gt, has_vm_section;
   uint64_t quoted_printable_line;
};

/* In place of a buffer's data. With no length before it, it is in place of all the buffers. */
static void
read_error(struct xe_reader *reader, uint64_t address, struct text_span text)
{
   struct dump_memory *memory = &reader->dump->memories[0];
   struct blob blob = {.address = address & STREAM_ADDRESS_MASK, .line = reader->lines->number};
   char name[32];

   span_take(&text, "-");
   span_take_decimal(&text, &blob.error);
   blob.stated_size = address == reader->address ? reader->length : 0;

   if (blob.error && (address || blob.stated_size)) {
      blob.stated_size = blob.stated_size ?: 1;
      dump_add_blob(memory, &blob);
   } else if (!address) {
      dump_name_error(name, sizeof(name), blob.error);
      snprintf(memory->why_empty, sizeof(memory->why_empty), "the kernel captured no buffer (%s)",
               blob.error ? name : "it gives no cause");
   }
}

/* "[ADDRESS].length:", ".data:" or ".error:". Those with a name, as "[HWCTX]", are no batches. */
static bool
read_buffer(struct xe_reader *reader, struct text_span line)
{
   uint64_t address;

   if (!span_take(&line, "["))
      return false;
   const bool has_address = span_take_hex(&line, &address) && line.at < line.end && *line.at == ']';
   if (!span_find(&line, "]."))
      return false;

   if (span_take(&line, "data:")) {
      struct blob blob = {BLOB_ASCII85};

      blob_take_text(&blob, line, reader->lines);
      if (has_address) {
         blob.address = address & STREAM_ADDRESS_MASK;
         blob.stated_size = address == reader->address ? reader->length : 0;
         dump_add_blob(&reader->dump->memories[0], &blob);
      }
   } else if (has_address && span_take(&line, "length:") && span_take_hex(&line, &reader->length)) {
      reader->address = address;
   } else if (has_address && span_take(&line, "error:")) {
      read_error(reader, address, line);
   }
   return true;
}

static bool
read_batch_address(struct xe_reader *reader, struct text_span line)
{
   uint64_t address;

   if (!span_take(&line, "batch_addr[") || !span_find(&line, "]:") ||
       !dump_take_address(&line, &address))
      return false;
   if (reader->batch_count < ARRAY_SIZE(reader->batches))
      reader->batches[reader->batch_count++] = address & STREAM_ADDRESS_MASK;
   return true;
}

static bool
read_engine_title(struct xe_reader *reader, struct text_span line)
{
   struct text_span rest = line;
   struct intel_engine id;

   if (intel_engine_take(&rest, &id) && span_take(&rest, "(physical)")) {
      reader->engine = dump_engine(reader->dump, &id);
   } else if (span_find(&rest, "(physical), logical")) {
      reader->engine = NULL;
      dump_note_unread(&reader->dump->unread_title, line, reader->lines->number);
   } else {
      return false;
   }

   if (span_find(&rest, "=3D"))
      reader->quoted_printable_line = reader->lines->number;
   return true;
}

static void
read_summary(struct xe_reader *reader, struct text_span line)
{
   struct dump *dump = reader->dump;

   if (!dump->reason.at && span_take(&line, "Reason:")) {
      dump->reason = line;
   } else if (!dump->process.at && span_take(&line, "Process:")) {
      dump->process = line;
   } else if (span_take(&line, "Type:")) {
      reader->is_media_gt = span_take(&line, "media");
   } else if (!dump->version.line && !reader->is_media_gt && span_take(&line, "IP ver:")) {
      dump_take_version(&dump->version, line, reader->lines->number);
   } else if (span_find(&line, "VM state")) {
      reader->has_vm_section = true;
   } else if (!*reader->queue.name && span_take(&line, "Name:")) {
      span_skip_blanks(&line);
      for (const char *c = line.at; c < line.end; c++) {
         if (*c >= '0' && *c <= '9')
            line.end = c;
      }
      intel_engine_take(&line, &reader->queue);
   }
}

/* Of the engines that could have run the job, the one that stands in its memory did. */
static struct dump_engine *
likeliest_engine(struct dump *dump)
{
   struct dump_engine *best = dump->engines;
   unsigned best_score = 0;

   for (struct dump_engine *engine = dump->engines; engine < dump->engines + dump->engine_count;
        engine++) {
      const struct dump_position position = dump_engine_position(engine);
      const unsigned score = position.is_in_ring ? 1
                             : position.has_address
                                ? 2 + !!dump_find_blob(engine->memory, position.address)
                                : 0;

      if (score > best_score) {
         best = engine;
         best_score = score;
      }
   }
   return best;
}

/* A parallel job has a batch for each of its engines, in their order. */
static void
assign_batches(struct xe_reader *reader)
{
   struct dump *dump = reader->dump;

   /* A job that never started has no engine. */
   if (!dump->engine_count && !dump->unread_title.number &&
       (reader->batch_count || *reader->queue.name)) {
      struct intel_engine id = *reader->queue.name ? reader->queue : (struct intel_engine){"?0"};
      id.name[strlen(id.name) - 1] = '\0';
      dump_engine(dump, &id);
   }
   while (dump->engine_count && dump->engine_count < reader->batch_count)
      dump->engines[dump->engine_count++] = (struct dump_engine){{"?", dump->engines->id.kind}};

   for (unsigned i = 0; i < dump->engine_count; i++)
      dump->engines[i].memory = &dump->memories[0];
   stream_image_sort(&dump->memories[0].image);

   for (unsigned i = 0; i < reader->batch_count; i++) {
      struct dump_engine *engine =
         reader->batch_count == 1 ? likeliest_engine(dump) : &dump->engines[i];
      engine->has_batch = engine->is_hung = true;
      engine->batch = reader->batches[i];
   }
}

static void
read_coredump(struct dump *dump, struct line_reader *lines)
{
   static const struct dump_format format = {
      "xe coredump",
      "a line such as \"rcs0 (physical), logical instance=0\" or \"batch_addr[0]:\", as in "
      "/sys/class/drm/card*/device/devcoredump/data",
      "a \"batch_addr[0]:\" line",
   };
   struct dump_memory *memory = &dump->memories[0];
   struct xe_reader reader = {dump, lines};

   dump->format = &format;
   for (struct text_span line; line_reader_next(lines, &line);) {
      if (read_buffer(&reader, line) || read_batch_address(&reader, line) ||
          read_engine_title(&reader, line) || dump_read_pci_id(dump, line))
         continue;

      if (!reader.engine || !dump_read_register(reader.engine, line))
         read_summary(&reader, line);
   }

   if (memory->blobs.count)
      dump->quoted_printable_line = reader.quoted_printable_line;
   else if (!reader.has_vm_section && !*memory->why_empty)
      strcpy(memory->why_empty, "the text has no \"VM state\" section, which holds the buffers");
   assign_batches(&reader);
}

static bool
recognises(const struct input *input, const struct stream_options *options)
{
   static const char *const marks[] = {
      "Xe Device Coredump",
      "(physical), logical",
      "batch_addr[0]:",
      NULL,
   };
   return text_holds(input, marks);
}

static bool
list(const struct input *input, const struct stream_options *options,
     struct stream_listing *listing)
{
   return dump_list(read_coredump, input, options, listing);
}

const struct stream_format intel_xe_format = {recognises, list};
