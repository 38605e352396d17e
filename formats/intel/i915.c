/* SPDX-License-Identifier: MIT */

/*
 * i915's error state, from /sys/class/drm/cardN/error. Each engine has a block
 * of registers. Each buffer has a heading, "ENGINE --- NAME = ADDRESS".
 */
#include "formats/intel/dump.h"
#include "formats/intel/formats.h"

enum buffer_role {
   ROLE_NONE, /* status pages, logs */
   ROLE_BATCH,
   ROLE_USER, /* where drivers put the batches that the first one jumps to */
   ROLE_RING,
   ROLE_CONTEXT, /* from DG2 on, the ring calls a workaround in it after each batch */
};

struct i915_reader {
   struct dump *dump;
   struct line_reader *lines;
   struct dump_engine *engine; /* whose registers these are */

   /* From a heading, until its data. */
   bool expects_data;
   struct dump_engine *owner;
   enum buffer_role role;
   uint64_t address;
};

static struct dump_engine *
take_engine(struct i915_reader *reader, struct text_span *text)
{
   struct intel_engine id;
   return intel_engine_take(text, &id) ? dump_engine(reader->dump, &id) : NULL;
}

static enum buffer_role
take_role(struct text_span *text)
{
   static const struct {
      const char *name;
      enum buffer_role role;
   } roles[] = {
      {"batch =", ROLE_BATCH}, {"gtt_offset =", ROLE_BATCH}, {"user =", ROLE_USER},
      {"ring =", ROLE_RING},   {"ringbuffer =", ROLE_RING},  {"HW context =", ROLE_CONTEXT},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(roles); i++) {
      if (span_take(text, roles[i].name))
         return roles[i].role;
   }
   return ROLE_NONE;
}

static bool
read_heading(struct i915_reader *reader, struct text_span line)
{
   struct text_span text = line, end = line;

   /* The name of the process makes a heading long enough to be wrapped. */
   if (span_find(&end, "(submitted")) {
      struct line_reader ahead = *reader->lines;
      for (unsigned i = 0; i < 2 && line_reader_next(&ahead, &end); i++)
         text.end = end.end;
   }

   struct text_span rest = text;
   if (!span_find(&rest, "---"))
      return false;

   const bool is_workaround = span_find(&(struct text_span){text.at, rest.at}, "(w/a)");
   const enum buffer_role role = take_role(&rest);
   if ((!role && !span_find(&rest, "=")) || !dump_take_address(&rest, &reader->address))
      return false;

   while (reader->lines->rest.at < rest.at && line_reader_next(reader->lines, &end))
      continue;
   reader->expects_data = true;
   reader->owner = role && !is_workaround ? take_engine(reader, &text) : NULL;
   reader->role = role;
   reader->address &= STREAM_ADDRESS_MASK;
   return true;
}

static void
add_buffer(struct i915_reader *reader, struct blob *blob)
{
   struct dump_engine *owner = reader->owner;
   const bool is_global = reader->role == ROLE_RING || reader->role == ROLE_CONTEXT;

   blob->address = reader->address | (is_global ? INTEL_GLOBAL : 0);
   dump_add_blob(owner->memory, blob);

   if (reader->role == ROLE_RING && !owner->has_ring) {
      owner->has_ring = true;
      owner->ring = reader->address;
   } else if (reader->role == ROLE_BATCH && !owner->has_batch) {
      owner->has_batch = true;
      owner->batch = reader->address;
   }
}

static bool
read_data(struct i915_reader *reader, struct text_span line)
{
   struct blob blob = {BLOB_HEX_LINES};

   if (*line.at == ':' || *line.at == '~')
      blob.encoding = *line.at++ == ':' ? BLOB_ASCII85_ZLIB : BLOB_ASCII85;
   else if (!reader->expects_data || !blob_is_hex_line(line))
      return false;

   /* Out of place, only a long line is surely data. */
   if (!reader->expects_data) {
      if (line.end - line.at < 40 || !blob_is_ascii85_line(line))
         return false;
      if (!reader->dump->stray_line)
         reader->dump->stray_line = reader->lines->number;
   }

   blob_take_text(&blob, line, reader->lines);
   if (reader->expects_data && reader->owner)
      add_buffer(reader, &blob);
   reader->expects_data = false;
   return true;
}

static bool
read_engine_title(struct i915_reader *reader, struct text_span line)
{
   if (!span_find(&(struct text_span){line.at, line.end}, "command stream:"))
      return false;

   span_find(&line, "GuC Error Capture on");
   reader->engine = take_engine(reader, &line);
   return true;
}

/* As successive kernels have put it. */
static bool
says_hung(struct text_span line)
{
   return span_take(&line, "hung: 1") || span_take(&line, "hangcheck: hung") ||
          span_take(&line, "hangcheck stall: yes");
}

static void
read_summary(struct dump *dump, struct text_span line)
{
   if (!dump->reason.at && span_take(&(struct text_span){line.at, line.end}, "GPU HANG:"))
      dump->reason = line;
   else if (!dump->process.at && span_take(&line, "Active process") && span_find(&line, "):"))
      dump->process = line;
}

static void
read_error_state(struct dump *dump, struct line_reader *lines)
{
   struct i915_reader reader = {dump, lines};

   dump->format = "i915 error state";
   dump->if_empty = "it is cut short, the kernel saved none, or this is the kernel's log and not "
                    "/sys/class/drm/card*/error";

   for (struct text_span line; line_reader_next(lines, &line);) {
      if (read_data(&reader, line) || read_engine_title(&reader, line) ||
          read_heading(&reader, line) || dump_read_pci_id(dump, line))
         continue;

      if (reader.engine && says_hung(line))
         reader.engine->is_hung = true;
      else if (!reader.engine || !dump_read_register(reader.engine, line))
         read_summary(dump, line);
   }
}

static bool
recognises(const struct input *input, const struct stream_options *options)
{
   static const char *const marks[] = {
      "GPU HANG: ecode",  "command stream:",          "--- batch =",
      "--- gtt_offset =", "no error state collected", NULL,
   };
   return !options->gfx && text_holds(input, marks);
}

static bool
list(const struct input *input, const struct stream_options *options,
     struct stream_listing *listing)
{
   if (input->size < 64 && text_holds(input, (const char *const[]){"no error state", NULL})) {
      gt_message("%s holds no error state: the GPU has not hung since it was last cleared",
                 input->path);
      return false;
   }
   return dump_list(read_error_state, input, options, listing);
}

const struct stream_format intel_i915_format = {recognises, list};
