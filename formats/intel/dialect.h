/* SPDX-License-Identifier: MIT */

/*
 * Intel's commands, for the walker. The ring is level 0, and a batch level 1.
 *
 * Hardware has one return address for each level. So the deepest level has no
 * call: in classic mode bit 22 there is a goto. From Gen12, nested mode adds a
 * third level of batches, where bit 22 is forbidden.
 */
#pragma once

#include "formats/intel/device.h"
#include "formats/stream/listing.h"

/* Marks an address in the global page table. Others are in the context's own. */
#define INTEL_GLOBAL (1ull << 48)

#define INTEL_LEVEL_RING 0
#define INTEL_LEVEL_BATCH 1

#define INTEL_START_SECOND_LEVEL (1u << 22)
#define INTEL_RING_OFFSET_MASK 0x1ffffcu /* of HEAD and TAIL; a wrap count sits above */
#define INTEL_MI_MODE_NESTED (1u << 12)

struct intel_dialect {
   struct stream_dialect base;
   const struct stream_options *options;
   unsigned gen;
   struct genxml *genxml; /* or NULL */

   /* The caller's to set, for each walk. */
   bool has_two_spaces;

   enum intel_engine_kind engine;
   bool is_nested;
};

/*
 * `gen` is what the file says, or 0; --gen overrides it. False, after a message
 * that gives `why_unknown` if neither is known, and with nothing to finish.
 */
bool intel_dialect_init(struct intel_dialect *intel, const struct stream_options *options,
                        unsigned gen, const char *path, const char *why_unknown);
void intel_dialect_finish(struct intel_dialect *intel);

/* `mi_mode` is the engine's register, or 0. */
void intel_dialect_set_engine(struct intel_dialect *intel, const struct intel_engine *engine,
                              uint32_t mi_mode);

/* Sets the route to a ring's commands from head to tail, which are offsets of at most `size`. */
void intel_route_ring(struct stream_route *route, uint64_t ring, uint32_t size, uint32_t head,
                      uint32_t tail);

/* The address in this dword and, from Gen8, the next. */
static inline uint64_t
intel_address(const struct intel_dialect *intel, const struct stream_command *command,
              uint32_t index)
{
   return intel->gen >= 80 ? stream_address(command, index) : stream_dword(command, index) & ~3u;
}

void intel_describe(const struct stream_dialect *dialect, const struct stream_command *command,
                    struct stream_detail *detail);
