/* SPDX-License-Identifier: MIT */

/*
 * What i915's error states and xe's coredumps have in common: engines with their
 * registers, and some of their buffers. A reader fills one in from the text.
 */
#pragma once

#include "formats/intel/blob.h"
#include "formats/intel/dialect.h"
#include "formats/stream/image.h"

#define DUMP_MAX_ENGINES 32
#define DUMP_MAX_UNPACKED_MIB 512u

enum dump_register {
   DUMP_ACTHD, /* where the engine stood */
   DUMP_ACTHD_HIGH,
   DUMP_IPEHR, /* the header of the last command that it parsed */
   DUMP_START, /* of the ring */
   DUMP_HEAD,
   DUMP_TAIL,
   DUMP_MI_MODE,
   DUMP_REQUEST_HEAD, /* the part of the ring that holds the request, which i915 adds */
   DUMP_REQUEST_TAIL,
   DUMP_BATCH_START, /* which i915 states even if the batch's data is missing */
   DUMP_REGISTER_COUNT,
};

struct dump_memory {
   struct stream_memory base;
   struct stream_image image; /* a buffer's number is its blob's index */
   GT_ARRAY(struct blob) blobs;
   uint64_t *bytes_left;
   char why_empty[80]; /* if the dump shows why it has no buffer */
};

struct dump_engine {
   struct intel_engine id;
   uint64_t registers[DUMP_REGISTER_COUNT];
   bool has[DUMP_REGISTER_COUNT];

   /* The kernel says so. */
   bool is_hung, has_request, lacks_capture;

   struct dump_memory *memory;
   bool has_ring, has_batch;
   uint64_t ring, batch;
};

/* What a kind of dump is called, and what a message says that it should hold. */
struct dump_format {
   const char *name;
   const char *expected_engine, *expected_batch;
};

/* A line that should name an engine, and does not start with one. */
struct dump_unread_line {
   uint64_t number; /* 0: there is none */
   struct text_span text;
};

struct dump {
   const struct dump_format *format;
   uint64_t pci_id;
   struct dump_version {
      uint64_t line; /* 0: the dump states none */
      unsigned major, minor;
   } version;
   struct text_span process, reason;

   uint64_t line_count;
   bool says_empty;
   uint64_t stray_line; /* of data that has no heading, or 0 */
   struct dump_unread_line unread_title, unread_heading;
   uint64_t quoted_printable_line; /* where a mail's encoding shows, if that spoils data; or 0 */

   struct dump_engine engines[DUMP_MAX_ENGINES];
   struct dump_memory memories[DUMP_MAX_ENGINES]; /* an engine starts with the one of its index */
   unsigned engine_count;
   uint64_t bytes_left;
};

/* Adds it if it is new. NULL past DUMP_MAX_ENGINES. */
struct dump_engine *dump_engine(struct dump *dump, const struct intel_engine *id);

/* Each takes the line if it is one that it knows. The first value of anything stands. */
bool dump_read_pci_id(struct dump *dump, struct text_span line);
bool dump_read_register(struct dump_engine *engine, struct text_span line);

/* "12" or "12.55". False for 0, which xe prints for GPUs that have no register for it. */
bool dump_take_version(struct dump_version *version, struct text_span text, uint64_t line);

/* Keeps the first. */
void dump_note_unread(struct dump_unread_line *unread, struct text_span text, uint64_t line);

/* "error -14, EFAULT" */
void dump_name_error(char *out, size_t size, unsigned error);

/* One word, or the high and the low one. The text may have been wrapped between them. */
bool dump_take_address(struct text_span *text, uint64_t *address);

void dump_add_blob(struct dump_memory *memory, const struct blob *blob);

/* The blob that starts nearest below or at the address, unpacked; or NULL. */
const struct blob *dump_find_blob(struct dump_memory *memory, uint64_t address);

/* From the address to the end of its buffer; empty if the dump has none there. */
struct stream_bytes dump_bytes_at(struct dump_memory *memory, uint64_t address);

/* Empty unless it is whole, since its size is where it wraps. */
struct stream_bytes dump_ring_of(const struct dump_engine *engine);

/* Where an engine stood. */
struct dump_position {
   bool has_address;
   uint64_t address; /* in the ring, it is a global one */
   bool is_in_ring;
   uint32_t ring_offset;
};

struct dump_position dump_engine_position(const struct dump_engine *engine);

typedef void dump_reader(struct dump *dump, struct line_reader *lines);

/* The dump points into itself and into the input, so neither may move. */
void dump_init(struct dump *dump, dump_reader *read, const struct input *input);
void dump_finish(struct dump *dump);

/* Reads a dump and lists it, as a format's list() does. */
bool dump_list(dump_reader *read, const struct input *input, const struct stream_options *options,
               struct stream_listing *listing);

/*
 * Says what the engine was doing. The route is empty if the dump has no batch for it.
 * Unless `is_sure`, the dump does not show that it is this engine that hung.
 */
void dump_list_verdict(const struct dump_engine *engine, const struct stream_route *route,
                       bool is_sure, struct stream_listing *listing);
