/* SPDX-License-Identifier: MIT */

/* The sources of AMD command streams. */
#pragma once

#include "formats/stream/listing.h"

/* PM4, as bytes or as hex text. */
extern const struct stream_format amd_pm4_format;

/*
 * Lists what the layer would inject on a chip. `live_engines` has a bit for each
 * shader engine, or is 0 for all. False after a message.
 */
bool amd_list_sqtt_streams(const char *chip_name, uint64_t live_engines, uint32_t slot_size,
                           struct stream_listing *listing);
