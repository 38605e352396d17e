/* SPDX-License-Identifier: MIT */

/*
 * Follows a command stream as the GPU's front end would.
 *
 * A dialect says how long a command is and where it leads, and a memory holds
 * what was captured. The walker is a loop over a small return stack:
 *
 * - a call goes one level down, and comes back to the command after it;
 * - a goto replaces the current level, and so never comes back;
 * - a return, or the end of a buffer that has a size, goes one level up.
 *
 * Stores land in an overlay that lasts as long as the walk, since drivers patch
 * later jumps with them. A loop is a goto to a command that has already run in
 * this call, with the same overlay. So a buffer that runs twice is no loop.
 *
 * Addresses have 48 bits. A dialect may use the bits above for an address space.
 */
#pragma once

#include "formats/stream/detail.h"
#include "formats/stream/overlay.h"

#define STREAM_ADDRESS_MASK ((1ull << 48) - 1)
#define STREAM_ADDRESS_DIGITS 12
#define STREAM_NO_END UINT64_MAX
#define STREAM_LEVELS 4

struct stream_bytes {
   const uint8_t *data;
   size_t size;
};

struct stream_memory {
   /* Some bytes from `address` on, valid until the walk ends. None if it was not captured. */
   struct stream_bytes (*map)(struct stream_memory *memory, uint64_t address);
};

struct stream_range {
   uint64_t address;
   uint64_t end; /* STREAM_NO_END: it runs until a command says otherwise */
};

enum stream_flow {
   STREAM_NEXT,
   STREAM_CALL,
   STREAM_GOTO,
   STREAM_RETURN,
};

struct stream_command {
   uint64_t address;
   const uint32_t *dwords;
   uint32_t count;
   unsigned level;

   const char *name;
   bool is_work; /* a draw or a dispatch */

   enum stream_flow flow;
   struct stream_range target;
   const char *depends_on; /* what decides the flow, if the capture cannot */

   struct stream_store store;
};

typedef void stream_field_sink(void *data, const char *name, const char *value);

struct stream_dialect {
   unsigned deepest_level; /* below STREAM_LEVELS */

   /* Sets count, name and is_work. False if no command starts so. */
   bool (*identify)(const struct stream_dialect *dialect, uint32_t header,
                    struct stream_command *command);

   /* Sets the flow and the store. `mode` is the dialect's own, and starts as 0. */
   void (*interpret)(const struct stream_dialect *dialect, struct stream_command *command,
                     uint32_t *mode);

   /* Adds what a reader would want to know, other than the flow. */
   void (*describe)(const struct stream_dialect *dialect, const struct stream_command *command,
                    struct stream_detail *detail);

   /* Optional. */
   void (*list_fields)(const struct stream_dialect *dialect, const struct stream_command *command,
                       stream_field_sink *sink, void *data);
};

/* A header can claim fewer dwords than its command has. Those read as zero. */
static inline uint32_t
stream_dword(const struct stream_command *command, uint32_t index)
{
   return index < command->count ? command->dwords[index] : 0;
}

/* The address in this dword and the next. */
static inline uint64_t
stream_address(const struct stream_command *command, uint32_t index)
{
   return ((uint64_t)stream_dword(command, index + 1) << 32 | stream_dword(command, index)) &
          STREAM_ADDRESS_MASK & ~3ull;
}

enum stream_finding_kind {
   STREAM_LOOP,
   STREAM_MISSING_TARGET,
   STREAM_UNDECIDABLE,
   STREAM_TOO_DEEP,
   STREAM_TRUNCATED,
   STREAM_NOT_A_COMMAND,
   STREAM_LIMIT,
   STREAM_DAMAGED, /* the file, and not the stream in it */
};

struct stream_finding {
   enum stream_finding_kind kind;
   bool has_address;
   uint64_t address;
   char text[256];
};

struct stream_route {
   const struct stream_dialect *dialect;
   struct stream_memory *memory;
   struct stream_range start;
   struct stream_range wrapped; /* the rest of a ring that wraps, or empty */
   unsigned level;              /* of the start */

   bool keeps_going; /* past a missing target or an undecidable branch */
   bool is_straight; /* ignores flow, stores and bad headers: it reads, and does not run */
};

/* Which commands of a stretch of memory have run. */
struct stream_trail {
   struct gt_map stretches;
   uint64_t key;
   uintptr_t commands; /* of the current stretch, and not yet in the map */
};

struct stream_walk {
   /* The result of the last step, valid until the next. */
   struct stream_command command;
   struct stream_finding finding;

   uint64_t dwords_left;

   /* Private */
   struct stream_route route;
   struct stream_range stack[STREAM_LEVELS];
   struct stream_trail trails[STREAM_LEVELS];
   unsigned level;
   uint32_t mode;
   bool must_follow, has_ended;
   struct stream_overlay overlay;
   uint64_t window_address;
   struct stream_bytes window;
   GT_ARRAY(uint32_t) dwords;
};

enum stream_step {
   STREAM_STEP_END,
   STREAM_STEP_COMMAND,
   STREAM_STEP_FINDING,
};

/* Calls can make a small file run for ever, so a walk reads at most `dword_limit` dwords. */
void stream_walk_init(struct stream_walk *walk, const struct stream_route *route,
                      uint64_t dword_limit);
void stream_walk_finish(struct stream_walk *walk);

/* A finding follows the command that caused it. It ends the walk, unless the route keeps going. */
enum stream_step stream_walk_step(struct stream_walk *walk);

/* Steps over findings. False at the end. */
bool stream_walk_to_command(struct stream_walk *walk);
