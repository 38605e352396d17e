/* SPDX-License-Identifier: MIT */

/*
 * What a capture keeps in other files: code objects that the user names, and what
 * `rocprofv3 --att` leaves in its folder:
 *
 *    RUN_AGENT_shader_engine_ENGINE_DISPATCH.att    a raw stream
 *    RUN_CHIP_code_object_id_ID.out                 a code object, which load markers name by ID
 */
#pragma once

#include "formats/rgp/capture.h"

/* Whether the folder, or one in it, holds such a stream. */
bool tt_is_rocprof_folder(const char *path);

/* Adds the streams and code objects of the input, a folder; or the code objects beside a stream. */
void tt_read_rocprof_files(struct tt_capture *capture);

/*
 * Adds a code object that the user has named. `base` is where it was loaded, or NULL. False, after
 * a message, if the file cannot be opened. Damage becomes a finding.
 */
bool tt_add_code_file(struct tt_capture *capture, const char *path, const uint64_t *base);

void tt_close_files(struct tt_capture *capture);
