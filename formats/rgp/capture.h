/* SPDX-License-Identifier: MIT */

/*
 * What a thread-trace file holds, whatever its container, with the token streams
 * still undecoded. Opening never fails: damage becomes a finding, and the rest is
 * read. A capture points into its input, which must outlive it.
 */
#pragma once

#include "formats/input.h"
#include "formats/rgp/generation.h"
#include "formats/rgp/support.h"

#define TT_MAX_STREAMS 256
#define TT_MAX_RECORDS 1000000 /* of each kind: chunks, pipelines, submits, events */
#define TT_MAX_CHUNK_MIB 128   /* of anything but a stream */
#define TT_MAX_FINDINGS 100    /* of each rule; the rest are only counted */

/* Writers differ in whether they extend an address's sign. */
#define TT_ADDRESS_MASK ((1ull << 48) - 1)

enum tt_container {
   TT_CONTAINER_RAW,
   TT_CONTAINER_B00P,
   TT_CONTAINER_RDF
};

struct tt_chunk {
   char name[24];
   uint64_t offset, size;
   uint32_t major, minor;
   bool is_known, is_read;
};

/* Where something is in the file. `chunk` counts from 1; 0 is outside any chunk. */
struct tt_site {
   uint32_t chunk;
   uint64_t offset;
};

enum tt_rule {
   TT_RULE_STRUCTURE, /* the file is damaged */
   TT_RULE_LIMIT,     /* one of ours, not RGP's */
   TT_RULE_CHUNKS,
   TT_RULE_CLOCKS,
   TT_RULE_INSTRUMENTATION,
   TT_RULE_BINDS,
   TT_RULE_BARRIERS,
   TT_RULE_ADJACENT,
   TT_RULE_HASHES,
   TT_RULE_METADATA,
   TT_RULE_UNITS,
   TT_RULE_TIMESTAMP,
   TT_RULE_RDNA,
   TT_RULE_EVENTS,
   TT_RULE_COUNT,
};

struct tt_finding {
   enum tt_rule rule;
   struct tt_site site;
   char *text;
};

/* 0 is "not known" throughout. */
struct tt_device {
   struct tt_site site, clocks_site, lds_site, level_site;
   char name[257];
   unsigned major, minor; /* of GFX10.3 */
   uint64_t shader_hz, memory_hz, timestamp_hz;
   uint32_t cus_per_engine, simds_per_cu, waves_per_simd, lds_bytes;
   uint16_t cu_masks[32]; /* of each engine's two arrays together */
};

/* One shader engine's tokens. */
struct tt_payload {
   struct tt_site site, description;
   struct input *file; /* its own, which the capture owns; NULL if it is in the capture's input */
   uint32_t session;   /* streams that were taken together, and so share their events */
   struct tt_bytes bytes;
   bool is_compressed;
   uint64_t size; /* once unpacked */

   uint32_t engine, instrumentation;
   int64_t traced_unit;                    /* or -1 */
   const struct tt_generation *generation; /* as the container or the user says, or NULL */
};

struct tt_hash {
   uint64_t low, high;
};

struct tt_symbol {
   uint64_t offset, size;
   char *name;
};

struct tt_code_object {
   struct tt_site site;
   struct tt_hash hash;
   uint64_t extent; /* in GPU memory */

   struct tt_bytes text; /* the section of code */
   uint64_t text_address;
   bool owns_text;

   bool is_elf, is_for_pal, is_for_gpu, is_linked;
   uint8_t machine;
   uint64_t wave_size; /* or 0 */
   bool has_metadata, has_spill_threshold, has_user_data_limit;
   uint64_t code_bytes, widest_gap;
   uint64_t vgprs, sgprs, lds_bytes, scratch_bytes; /* the most of any stage */
   GT_ARRAY(struct tt_symbol) functions;            /* by offset */
};

/* A code object in a file of its own. */
struct tt_code_file {
   struct tt_code_object object;
   char *path;
   uint64_t id;   /* as in ROCm's load markers, or 0 */
   bool is_given; /* by the user, rather than found */
   bool has_base;
   uint64_t base;
};

struct tt_load {
   struct tt_site site;
   struct tt_hash hash;
   uint64_t address;
};

/* Says that a pipeline uses a code object of another hash. */
struct tt_link {
   struct tt_hash pipeline, object;
};

struct tt_pipeline {
   struct tt_site site;
   uint64_t api_hash; /* as in bind markers */
   struct tt_hash hash;
   char name[65];
   const struct tt_code_object *object; /* or NULL */
};

struct tt_submit {
   uint32_t buffer_id;
   uint64_t api_id;
   uint64_t start_ticks;
};

struct tt_clock_sample {
   uint64_t cpu, gpu;
};

struct tt_capture {
   const struct input *input;
   struct tt_bytes bytes; /* the input's */
   enum tt_container container;
   GT_ARRAY(struct tt_chunk) chunks;

   struct tt_device device;
   const char *api; /* or NULL */
   uint64_t cpu_hz;

   GT_ARRAY(struct tt_payload) payloads;
   GT_ARRAY(struct tt_code_object) objects;
   GT_ARRAY(struct tt_code_file) code_files;
   GT_ARRAY(struct tt_load) loads; /* by address */
   GT_ARRAY(struct tt_link) links;
   GT_ARRAY(struct tt_pipeline) pipelines;
   GT_ARRAY(struct tt_submit) submits;
   GT_ARRAY(struct tt_clock_sample) samples;

   GT_ARRAY(struct tt_finding) findings;
   uint64_t finding_counts[TT_RULE_COUNT];

   struct gt_map by_api_hash, by_object_hash, by_object;
};

enum tt_container tt_container_of(struct tt_bytes bytes);

/* `generation`, unless NULL, is for streams of which nothing else says what they are. */
void tt_capture_init(struct tt_capture *capture, const struct input *input,
                     const struct tt_generation *generation);
void tt_capture_finish(struct tt_capture *capture);

void tt_capture_note(struct tt_capture *capture, enum tt_rule rule, struct tt_site site,
                     const char *format, ...) GT_PRINTF(4, 5);

const char *tt_chunk_name(const struct tt_capture *capture, struct tt_site site);

/* These return NULL when the file has no such thing. */
const struct tt_pipeline *tt_find_pipeline(struct tt_capture *capture, uint64_t api_hash);
const struct tt_code_object *tt_find_object(struct tt_capture *capture, struct tt_hash hash);

struct tt_code {
   const struct tt_pipeline *pipeline;
   const char *function; /* unless it is a stage's standard entry point */
};

struct tt_loaded {
   const struct tt_code_object *object; /* or NULL */
   uint64_t base;
};

/* What was loaded at a GPU address, as the loader events or the user say. */
struct tt_loaded tt_find_loaded(struct tt_capture *capture, uint64_t address);

/* By the id of a module. NULL if there is none. */
const struct tt_code_object *tt_find_file(const struct tt_capture *capture, uint64_t id);

/* What starts at an address of a code object, which may be NULL. */
struct tt_code tt_code_at(struct tt_capture *capture, const struct tt_code_object *object,
                          uint64_t address);

/* The one kernel of a pipeline's code object. */
const char *tt_only_function(const struct tt_pipeline *pipeline);

static inline uint64_t
tt_hash_key(struct tt_hash hash)
{
   return hash.low + hash.high * 0x9e3779b97f4a7c15ull;
}
