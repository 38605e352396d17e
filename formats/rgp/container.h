/* SPDX-License-Identifier: MIT */

/* What the two containers' readers share. */
#pragma once

#include "formats/rgp/capture.h"

void tt_read_b00p(struct tt_capture *capture);
void tt_read_rdf(struct tt_capture *capture);

/* Appends a record, or notes that there are too many. */
#define tt_add_record(capture, array, site, ...)                                                   \
   (tt_has_room(capture, (capture)->array.count, TT_MAX_RECORDS, #array, site)                     \
       ? tt_push(&(capture)->array, __VA_ARGS__)                                                   \
       : (void)0)

bool tt_has_room(struct tt_capture *capture, uint32_t count, uint32_t limit, const char *what,
                 struct tt_site site);

void tt_add_payload(struct tt_capture *capture, struct tt_payload payload);

/* `hash` is zero where the container leaves it to the ELF file. */
void tt_add_code_object(struct tt_capture *capture, struct tt_site site, struct tt_bytes elf,
                        struct tt_hash hash);

/*
 * Reads what it can. Returns what is wrong, in words that follow "the code object"; or NULL. The
 * object points into bytes that last, and copies its code from others.
 */
const char *tt_read_code_object(struct tt_code_object *object, struct tt_bytes elf, bool lasts);
void tt_code_object_finish(struct tt_code_object *object);

/* Finds each pipeline's code object, once all records are there. */
void tt_join_pipelines(struct tt_capture *capture);

/* By the SQTT version of a stream's description. NULL if it is unknown. */
const struct tt_generation *tt_generation_of_version(uint32_t version);

void tt_read_cu_masks(struct tt_device *device, struct tt_bytes masks);

static inline struct tt_hash
tt_read_hash(struct tt_bytes bytes, uint64_t offset)
{
   return (struct tt_hash){tt_u64(bytes, offset), tt_u64(bytes, offset + 8)};
}

static inline struct tt_site
tt_site_at(struct tt_site site, uint64_t offset)
{
   return (struct tt_site){site.chunk, site.offset + offset};
}

static inline void
tt_release(const struct input *input, struct tt_bytes bytes)
{
   input_release(input, bytes.data, bytes.size);
}
