/* SPDX-License-Identifier: MIT */

/* Finds the functions and lines of addresses in the program's files, with libdw. */
#pragma once

#include "analysis/tally.h"

/* All zeroes is an empty one. Files stay open until it is finished. */
struct symbols {
   struct tally files;
};

struct source_place {
   char *function; /* without parameters; or NULL */
   char *file;     /* the last part of its path; or NULL */
   int line;
};

typedef GT_ARRAY(struct source_place) source_places;

/*
 * Adds the function that holds this address, after any that were inlined there.
 * Adds nothing if the file is gone or has another build id, which may be "".
 */
void symbols_find(struct symbols *symbols, const char *path, const char *build_id, uint64_t address,
                  source_places *places);

/* The name of the array in the file that holds this SPIR-V, allocated; or NULL. */
char *symbols_find_spirv(struct symbols *symbols, const char *path, const char *build_id,
                         uint64_t fingerprint);

/* A function's name as its source has it, without parameters. Allocated; NULL for no symbol. */
char *readable_name(const char *symbol);

void source_places_finish(source_places *places);
void symbols_finish(struct symbols *symbols);
