/* SPDX-License-Identifier: MIT */
#include "amd/cursor.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* In every known release the cursor, or the pointer to it, is among the first members. */
#define WINDOW 64u

bool
amd_cursor_search_init(struct amd_cursor_search *search)
{
   search->target = 0;
   return pipe2(search->pipe, O_CLOEXEC | O_NONBLOCK) == 0;
}

void
amd_cursor_search_finish(struct amd_cursor_search *search)
{
   close(search->pipe[0]);
   close(search->pipe[1]);
}

/*
 * process_vm_readv() refuses device mappings. A pipe takes them, and fails
 * where we would fault. Not through write(): in a program that is built with a
 * sanitizer, that would abort on the stale pointers which the search follows.
 */
static bool
peek(const struct amd_cursor_search *search, uintptr_t from, void *to, size_t size)
{
   const ssize_t written = syscall(SYS_write, search->pipe[1], from, size);
   return written > 0 && read(search->pipe[0], to, written) == (ssize_t)size;
}

static uintptr_t
peek_pointer(const struct amd_cursor_search *search, uintptr_t from)
{
   uintptr_t pointer;
   return peek(search, from, &pointer, sizeof(pointer)) && pointer % 4 == 0 ? pointer : 0;
}

static uintptr_t
follow_hops(const struct amd_cursor_search *search, const void *object,
            const struct amd_cursor_path *path)
{
   uintptr_t at = (uintptr_t)object;
   for (unsigned i = 0; at && i < path->hop_count; i++)
      at = peek_pointer(search, at + path->hops[i]);
   return at;
}

static bool
ends_with_placeholder(struct amd_cursor_search *search, uintptr_t stream,
                      const struct amd_cursor_path *path, uint32_t tag)
{
   const uintptr_t buffer = stream ? peek_pointer(search, stream + path->buffer) : 0;
   uint32_t used, packet[AMD_PLACEHOLDER_DWORDS];

   if (!buffer || !peek(search, stream + path->used, &used, sizeof(used)) ||
       used < AMD_PLACEHOLDER_DWORDS ||
       !peek(search, buffer + (used - AMD_PLACEHOLDER_DWORDS) * sizeof(used), packet,
             sizeof(packet)))
      return false;

   const uint64_t target = search->target ? search->target : (uint64_t)packet[5] << 32 | packet[4];
   if (!amd_is_placeholder(packet, tag, target))
      return false;

   search->target = target;
   return true;
}

bool
amd_cursor_confirm(struct amd_cursor_search *search, const struct amd_cursor_path *path,
                   struct amd_cursor_evidence evidence)
{
   return ends_with_placeholder(search, follow_hops(search, evidence.object, path), path,
                                evidence.tag);
}

static bool
try_members(struct amd_cursor_search *search, const struct amd_cursor_evidence evidence[2],
            struct amd_cursor_path *path)
{
   const uintptr_t stream = follow_hops(search, evidence[0].object, path);

   for (path->buffer = 0; stream && path->buffer < WINDOW; path->buffer += sizeof(void *)) {
      if (!peek_pointer(search, stream + path->buffer))
         continue;

      for (path->used = 0; path->used < WINDOW; path->used += sizeof(uint32_t)) {
         if (ends_with_placeholder(search, stream, path, evidence[0].tag) &&
             amd_cursor_confirm(search, path, evidence[1]))
            return true;
      }
   }
   return false;
}

bool
amd_cursor_find(struct amd_cursor_search *search, const struct amd_cursor_evidence evidence[2],
                size_t object_size, struct amd_cursor_path *path)
{
   for (path->hop_count = 1; path->hop_count <= 2; path->hop_count++) {
      const unsigned second_hops = path->hop_count == 2 ? WINDOW : 1;

      for (path->hops[0] = 0; path->hops[0] + sizeof(void *) <= object_size;
           path->hops[0] += sizeof(void *)) {
         if (!peek_pointer(search, (uintptr_t)evidence[0].object + path->hops[0]))
            continue;

         for (path->hops[1] = 0; path->hops[1] < second_hops; path->hops[1] += sizeof(void *)) {
            if (try_members(search, evidence, path))
               return true;
         }
      }
   }
   return false;
}

struct amd_cursor
amd_cursor_follow(const struct amd_cursor_path *path, const void *object)
{
   const char *at = object;
   struct amd_cursor cursor;

   for (unsigned i = 0; i < path->hop_count; i++)
      memcpy(&at, at + path->hops[i], sizeof(at));
   memcpy(&cursor.dwords, at + path->buffer, sizeof(cursor.dwords));
   memcpy(&cursor.used, at + path->used, sizeof(cursor.used));
   return cursor;
}
