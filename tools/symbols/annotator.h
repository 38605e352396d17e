/* SPDX-License-Identifier: MIT */

/*
 * Adds names to packets on their way into a trace, while the program's files are still
 * as they were: a stack gets its `text` and `function`, a slice its `caller`, and a shader
 * the `array` that its code is in. So the trace can be read anywhere, and Perfetto shows them too.
 */
#pragma once

#include "formats/trace/decode.h"

struct annotator;

/* The path is for messages, and must last. */
struct annotator *annotator_create(const char *path);
void annotator_destroy(struct annotator *annotator);

/* Takes each packet in order. Returns it, or a longer one that lasts until the next call. */
struct pb_message annotator_take(struct annotator *annotator, struct pb_message packet);
