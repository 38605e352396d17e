/* SPDX-License-Identifier: MIT */

/* The files that hold Intel command streams. */
#pragma once

#include "formats/stream/listing.h"

extern const struct stream_format intel_aub_format;
extern const struct stream_format intel_xe_format;
extern const struct stream_format intel_i915_format;

/* Has no mark of its own, so it must be asked last. */
extern const struct stream_format intel_batch_format;
