/* SPDX-License-Identifier: MIT */
#pragma once

#include "formats/stream/listing.h"

/* Lists a file in the format that its content shows. False after a message. */
bool decode_input(const struct input *input, const struct stream_options *options,
                  struct stream_listing *listing);
