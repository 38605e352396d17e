/* SPDX-License-Identifier: MIT */

/*
 * The memory of the machine that an AUB file sets up, with its page tables.
 *
 * A page borrows the file's bytes for as long as one write covers all that it
 * holds. So surfaces cost an entry a page, and only page tables, rings and the
 * like are copied.
 */
#pragma once

#include "formats/stream/walk.h"

#define AUB_PAGE 4096u
#define AUB_MAX_COPIED_MIB 512u

enum aub_space {
   AUB_FLAT,           /* what legacy records address: no tables */
   AUB_GLOBAL,         /* through the global table, to one of the next two */
   AUB_SYSTEM,         /* physical */
   AUB_LOCAL,          /* physical, on a discrete card */
   AUB_GLOBAL_ENTRIES, /* the global table itself */
};

/* All zeroes is empty. */
struct aub_memory {
   struct gt_map pages;
   uint32_t copied_pages;
   bool has_local_bits; /* in its entries: from Gen12 */
};

/* Memory as one submission sees it. */
struct aub_view {
   struct stream_memory base;
   struct aub_memory *memory;
   uint64_t root; /* of the context's four levels of tables */
};

void aub_memory_finish(struct aub_memory *memory);

/*
 * Unless `must_copy`, the bytes must outlive the memory. A write through an
 * entry that is not present is dropped. False past AUB_MAX_COPIED_MIB.
 */
bool aub_memory_write(struct aub_memory *memory, enum aub_space space, uint64_t address,
                      struct stream_bytes bytes, bool must_copy);

/* False if it was never written. */
bool aub_memory_read_global(struct aub_memory *memory, uint64_t address, uint32_t *dword);

struct aub_view aub_view_flat(struct aub_memory *memory);
struct aub_view aub_view_context(struct aub_memory *memory, uint64_t root);
