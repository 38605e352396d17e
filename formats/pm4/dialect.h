/* SPDX-License-Identifier: MIT */

/*
 * PM4 packets, for the walker. An indirect buffer has a size and ends with it.
 * INDIRECT_BUFFER is a call, or with its chain bit a goto. A stream may be a
 * ring, so two calls can nest: to an IB1, and from there to an IB2.
 */
#pragma once

#include "amd/pm4.h"
#include "formats/stream/walk.h"

#define PM4_TYPE(header) ((header) >> 30)
#define PM4_OPCODE(header) ((header) >> 8 & 0xff)
#define PM4_PREDICATED 1u

#define PM4_IB_DWORDS 4
#define PM4_IB_SIZE(control) ((control)&0xfffff)
#define PM4_IB_CHAIN (1u << 20)

#define PM4_COND_EXEC_DWORDS(dword) ((dword)&0x3fff)

/* Where WRITE_DATA and COPY_DATA put their values. */
#define PM4_DESTINATION(control) ((control) >> 8 & 0xf)
#define PM4_WRITE_ONE_ADDRESS (1u << 16)

enum pm4_place {
   PM4_PLACE_REGISTER = 0,
   PM4_PLACE_MEMORY_SYNC = 1,
   PM4_PLACE_L2 = 2,
   PM4_PLACE_PERF = 4,
   PM4_PLACE_MEMORY = 5, /* as a source, this is an immediate */
};

/* Those that a listing looks into, beyond the ones that the layer builds. */
enum pm4_listed_opcode {
   PM4_LISTED_DISPATCH_DIRECT = 0x15,
   PM4_LISTED_COND_EXEC = 0x22,
   PM4_LISTED_DRAW_INDEX_2 = 0x27,
   PM4_LISTED_DRAW_INDEX_AUTO = 0x2d,
   PM4_LISTED_INDIRECT_BUFFER_CONST = 0x33,
   PM4_LISTED_WRITE_DATA = 0x37,
   PM4_LISTED_INDIRECT_BUFFER = 0x3f,
   PM4_LISTED_EVENT_WRITE_EOP = 0x47,
   PM4_LISTED_RELEASE_MEM = 0x49,
};

#define AMD_ANY_LEVEL AMD_LEVEL_COUNT

struct pm4_dialect {
   struct stream_dialect base;
   enum amd_level level; /* only names of registers depend on it */
};

struct pm4_dialect pm4_dialect(enum amd_level level);

static inline bool
pm4_is_memory(unsigned destination)
{
   return destination == PM4_PLACE_MEMORY_SYNC || destination == PM4_PLACE_L2 ||
          destination == PM4_PLACE_MEMORY;
}

void pm4_describe(const struct stream_dialect *dialect, const struct stream_command *command,
                  struct stream_detail *detail);
