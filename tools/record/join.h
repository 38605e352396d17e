/* SPDX-License-Identifier: MIT */
/* Makes one trace of the parts. Segments that began before the time `from` are left out. */

#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Joins the parts into `output`, moves any captures and damaged parts beside it and removes the
 * folder. After a failure, which it reports, the folder is left as it was.
 */
bool parts_join(const char *folder, const char *output, uint64_t from, bool compresses);

/* The same with a note, while the parts are still being written. They stay. False and errno. */
bool parts_save(const char *folder, const char *output, uint64_t from, bool compresses,
                const char *note);
