/* SPDX-License-Identifier: MIT */

/*
 * xe's device coredump, from /sys/class/drm/cardN/device/devcoredump/data. It has
 * one job, with the engines that could have run it and the buffers of its address
 * space. Kernels have moved lines between its sections, so each line is known by
 * its own form.
 */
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
};

/* "[ADDRESS].length:" or "[ADDRESS].data:". Those with a name, as "[HWCTX]", are no batches. */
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
   struct intel_engine id;

   if (!intel_engine_take(&line, &id) || !span_take(&line, "(physical)"))
      return false;
   reader->engine = dump_engine(reader->dump, &id);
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
      uint64_t position;
      const bool is_busy = dump_engine_position(engine, &position) && position;
      const unsigned score = is_busy + (is_busy && dump_find_blob(engine->memory, position));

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
   if (!dump->engine_count && (reader->batch_count || *reader->queue.name)) {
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
      engine->has_batch = true;
      engine->batch = reader->batches[i];
   }
}

static void
read_coredump(struct dump *dump, struct line_reader *lines)
{
   struct xe_reader reader = {dump, lines};

   dump->format = "xe coredump";
   dump->if_empty = "it is cut short, or the kernel saved no job";

   for (struct text_span line; line_reader_next(lines, &line);) {
      if (read_buffer(&reader, line) || read_batch_address(&reader, line) ||
          read_engine_title(&reader, line) || dump_read_pci_id(dump, line))
         continue;

      if (!reader.engine || !dump_read_register(reader.engine, line))
         read_summary(&reader, line);
   }
   assign_batches(&reader);
}

static bool
recognises(const struct input *input, const struct stream_options *options)
{
   static const char *const marks[] = {"* Xe Device Coredump *", "(physical), logical", NULL};
   return text_holds(input, marks);
}

static bool
list(const struct input *input, const struct stream_options *options,
     struct stream_listing *listing)
{
   return dump_list(read_coredump, input, options, listing);
}

const struct stream_format intel_xe_format = {recognises, list};
