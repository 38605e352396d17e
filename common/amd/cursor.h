/* SPDX-License-Identifier: MIT */

/*
 * Finds where a driver keeps the write cursor of its command buffers: a pointer
 * to PM4 and a count of dwords, one or two pointers away from its own object.
 *
 * The evidence is a placeholder, a COPY_DATA packet with a tag of our choice,
 * which the driver has just been made to emit. The search trusts nothing that
 * it finds. It only reads, and only through a system call that cannot fault.
 */
#pragma once

#include <stddef.h>

#include "amd/pm4.h"

#define AMD_PLACEHOLDER_DWORDS 6

/* All are byte offsets. */
struct amd_cursor_path {
   unsigned hops[2], hop_count;
   unsigned buffer, used;
};

struct amd_cursor_search {
   int pipe[2];
   uint64_t target; /* the address in the first placeholder that was seen; 0 before that */
};

/* A command buffer object whose stream ends with a placeholder. */
struct amd_cursor_evidence {
   const void *object;
   uint32_t tag;
};

static inline bool
amd_is_placeholder(const uint32_t packet[AMD_PLACEHOLDER_DWORDS], uint32_t tag, uint64_t target)
{
   return packet[0] == PM4_HEADER(PM4_COPY_DATA, AMD_PLACEHOLDER_DWORDS - 1) && packet[2] == tag &&
          ((uint64_t)packet[5] << 32 | packet[4]) == target;
}

/* False if there is no descriptor to spare. */
bool amd_cursor_search_init(struct amd_cursor_search *search);
void amd_cursor_search_finish(struct amd_cursor_search *search);

/*
 * A path that holds for both objects. Their streams must differ in length, so
 * that no constant can pass for the count. Beyond `object_size` lie neighbours
 * on the heap, and those can offer a false path.
 */
bool amd_cursor_find(struct amd_cursor_search *search, const struct amd_cursor_evidence evidence[2],
                     size_t object_size, struct amd_cursor_path *path);

/* Whether the path holds for one more. */
bool amd_cursor_confirm(struct amd_cursor_search *search, const struct amd_cursor_path *path,
                        struct amd_cursor_evidence evidence);

/* The driver's stream, as far as it is in one piece. Valid until the next command is recorded. */
struct amd_cursor {
   uint32_t *dwords;
   uint32_t used;
};

/* With plain reads, so only for a path that holds. */
struct amd_cursor amd_cursor_follow(const struct amd_cursor_path *path, const void *object);
