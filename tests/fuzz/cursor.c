/* SPDX-License-Identifier: MIT */

/*
 * The input is the memory around two command buffer objects. It is read-only
 * during the search and lies between pages that are not mapped, so that a write
 * or a stray read ends the run.
 */
#include "amd/cursor.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "fuzz.h"

#define ARENA 4096u
#define GUARD (64u << 10)
#define OBJECT_SIZE 32u
#define POINTER_MARK 0xa5

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
   char *space = mmap(NULL, ARENA + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
   char *arena = space + GUARD;
   uint64_t *words = (uint64_t *)arena;

   /* A word with the mark on top becomes a pointer into the arena, or just outside it. */
   mprotect(arena, ARENA, PROT_READ | PROT_WRITE);
   memcpy(arena, data, size < ARENA ? size : ARENA);
   for (unsigned i = 0; i < ARENA / sizeof(*words); i++) {
      if (words[i] >> 56 == POINTER_MARK)
         words[i] = (uintptr_t)(arena + (int16_t)words[i]);
   }
   mprotect(arena, ARENA, PROT_READ);

   const struct amd_cursor_evidence evidence[] = {{arena, 1}, {arena + OBJECT_SIZE, 2}};
   struct amd_cursor_search search;
   struct amd_cursor_path path;

   if (!amd_cursor_search_init(&search))
      abort();

   /* The layer follows a path that was found with plain reads. */
   const bool found = amd_cursor_find(&search, evidence, OBJECT_SIZE, &path);
   for (unsigned i = 0; found && i < 2; i++) {
      const struct amd_cursor cursor = amd_cursor_follow(&path, evidence[i].object);

      if (path.hops[0] >= OBJECT_SIZE ||
          !amd_is_placeholder(cursor.dwords + cursor.used - AMD_PLACEHOLDER_DWORDS, evidence[i].tag,
                              search.target))
         abort();
   }

   amd_cursor_search_finish(&search);
   munmap(space, ARENA + 2 * GUARD);
   return 0;
}
