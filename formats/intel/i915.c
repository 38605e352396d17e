/* SPDX-License-Identifier: MIT */

/*
 * i915's error state, from /sys/class/drm/cardN/error. Each engine has a block
 * of registers. Each buffer has a heading, "ENGINE --- NAME = ADDRESS".
 * The oldest kernels know only the render engine, and name it in neither.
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
   struct dump_engine untitled;
   bool has_title, has_bsd2, has_exact_version;

   /* Those that "Active process" names. They are no engines of the dump until it says more. */
   struct intel_engine active[DUMP_MAX_ENGINES];
   unsigned active_count;

   /* From a heading, until its data. */
   bool expects_data;
   struct dump_engine *owner;
   enum buffer_role role;
   uint64_t address;
   struct dump_unread_line unread;
};

static struct dump_engine *
take_engine(struct i915_reader *reader, struct text_span *text)
{
   struct intel_engine id;

   /* For a while, the second video engine was bsd2 in its title and vcs2 elsewhere. */
   reader->has_bsd2 |= span_take(&(struct text_span){text->at, text->end}, "bsd2");
   if (!intel_engine_take(text, &id))
      return NULL;
   if (reader->has_bsd2 && !strcmp(id.name, "vcs2"))
      strcpy(id.name, "vcs1");
   return dump_engine(reader->dump, &id);
}

static struct dump_engine *
take_owner(struct i915_reader *reader, struct text_span heading)
{
   return span_take(&heading, "---") ? dump_engine(reader->dump, &(struct intel_engine){"rcs0"})
                                     : take_engine(reader, &heading);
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
   if (role && span_take(&rest, "3D 0x"))
      reader->dump->quoted_printable_line = reader->lines->number;
   if ((!role && !span_find(&rest, "=")) || !dump_take_address(&rest, &reader->address))
      return false;

   reader->owner = role && !is_workaround ? take_owner(reader, text) : NULL;
   reader->unread = (struct dump_unread_line){
      role && !is_workaround && !reader->owner ? reader->lines->number : 0, line};

   while (reader->lines->rest.at < rest.at && line_reader_next(reader->lines, &end))
      continue;
   reader->expects_data = true;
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
   else if (reader->expects_data)
      dump_note_unread(&reader->dump->unread_heading, reader->unread.text, reader->unread.number);
   reader->expects_data = false;
   return true;
}

static bool
read_engine_title(struct i915_reader *reader, struct text_span line)
{
   const bool lacks_capture = span_take(&line, "Missing GuC capture node for");
   struct text_span name = line;

   if (!lacks_capture && !span_find(&(struct text_span){line.at, line.end}, "command stream:"))
      return false;

   span_find(&name, "GuC Error Capture on");
   reader->engine = take_engine(reader, &name);
   reader->has_title = true;
   if (reader->engine)
      reader->engine->lacks_capture = lacks_capture;
   else
      dump_note_unread(&reader->dump->unread_title, line, reader->lines->number);
   return true;
}

/* As successive kernels have put it. */
static bool
says_hung(struct text_span line)
{
   return span_take(&line, "hung: 1") || span_take(&line, "hangcheck: hung") ||
          span_take(&line, "hangcheck stall: yes");
}

/* "GPU HANG: ecode GEN:ENGINES:CODE". At first it had only the last two. */
static void
read_reason(struct i915_reader *reader, struct text_span line)
{
   struct dump *dump = reader->dump;
   uint64_t number;

   /* The same line in a log above the dump may be of another hang. */
   if (dump->reason.at && (dump->pci_id || reader->has_title))
      return;
   dump->reason = line;

   if (reader->has_exact_version || !span_find(&line, "ecode"))
      return;
   const struct text_span version = line;
   if (span_take_hex(&line, &number) && (span_take(&line, ":-") || span_take(&line, ":")) &&
       span_take_hex(&line, &number) && span_take(&line, ":"))
      dump_take_version(&dump->version, version, reader->lines->number);
}

static void
read_summary(struct i915_reader *reader, struct text_span line)
{
   struct dump *dump = reader->dump;
   const uint64_t number = reader->lines->number;

   if (span_take(&(struct text_span){line.at, line.end}, "GPU HANG:")) {
      read_reason(reader, line);
   } else if (span_take(&line, "Active process")) {
      struct text_span ring = line;
      struct intel_engine id;

      if (span_take(&ring, "(on ring") && intel_engine_take(&ring, &id) &&
          reader->active_count < ARRAY_SIZE(reader->active))
         reader->active[reader->active_count++] = id;
      if (!dump->process.at && span_find(&line, "):"))
         dump->process = line;
   } else if (span_take(&line, "graphics version:")) {
      reader->has_exact_version |= dump_take_version(&dump->version, line, number);
   } else if (!dump->version.line &&
              (span_take(&line, "gen:") || span_take(&line, "graphics_ver:"))) {
      dump_take_version(&dump->version, line, number);
   } else if (span_take(&line, "Platform:")) {
      /* For these the ecode says only 12. */
      if (span_take(&line, "DG2") || span_take(&line, "METEORLAKE") ||
          span_take(&line, "PONTEVECCHIO") || span_take(&line, "XEHPSDV"))
         dump->version = (struct dump_version){number, 12, 50};
   } else {
      dump->says_empty |= span_find(&line, "no error state collected");
   }
}

/* Before "hung: 1", the reason said it: "reason: hang on rcs0, vcs0, action: reset". */
static void
mark_engines(struct i915_reader *reader)
{
   struct dump *dump = reader->dump;
   struct text_span reason = dump->reason;

   for (unsigned i = 0; i < dump->engine_count; i++) {
      for (unsigned j = 0; j < reader->active_count; j++)
         dump->engines[i].has_request |= !strcmp(dump->engines[i].id.name, reader->active[j].name);
   }

   if (!dump->engine_count || !reason.at ||
       (!span_find(&reason, ": hang on") && !span_find(&reason, ": no progress on") &&
        !span_find(&reason, ", hang on")))
      return;
   for (struct dump_engine *engine; (engine = take_engine(reader, &reason));) {
      engine->is_hung = true;
      if (!span_find(&reason, ","))
         break;
   }
}

/* With no title at all, the registers are those of the engine that owns the buffers. */
static void
adopt_untitled(struct i915_reader *reader)
{
   struct dump *dump = reader->dump;

   if (reader->has_title || !reader->untitled.has[DUMP_ACTHD] || dump->engine_count > 1)
      return;

   struct dump_engine *engine =
      dump->engine_count ? dump->engines : dump_engine(dump, &(struct intel_engine){"?"});
   memcpy(engine->registers, reader->untitled.registers, sizeof(engine->registers));
   memcpy(engine->has, reader->untitled.has, sizeof(engine->has));
}

static void
read_error_state(struct dump *dump, struct line_reader *lines)
{
   static const struct dump_format format = {
      "i915 error state",
      "a line such as \"rcs0 command stream:\", which /sys/class/drm/card*/error has and the "
      "kernel's log does not",
      "a line such as \"rcs0 --- batch = ADDRESS\", and its data",
   };
   struct i915_reader reader = {dump, lines, &reader.untitled};

   dump->format = &format;
   for (struct text_span line; line_reader_next(lines, &line);) {
      if (read_data(&reader, line) || read_engine_title(&reader, line) ||
          read_heading(&reader, line) || dump_read_pci_id(dump, line))
         continue;

      if (reader.engine && says_hung(line))
         reader.engine->is_hung = true;
      else if (!reader.engine || !dump_read_register(reader.engine, line))
         read_summary(&reader, line);
   }
   adopt_untitled(&reader);
   mark_engines(&reader);
}

static bool
recognises(const struct input *input, const struct stream_options *options)
{
   static const char *const marks[] = {
      "GPU HANG: ecode",          "command stream:", "--- batch =", "--- gtt_offset =",
      "no error state collected", "PGTBL_ER: 0x",    NULL,
   };
   return !options->gfx && text_holds(input, marks);
}

static bool
list(const struct input *input, const struct stream_options *options,
     struct stream_listing *listing)
{
   return dump_list(read_error_state, input, options, listing);
}

const struct stream_format intel_i915_format = {recognises, list};
