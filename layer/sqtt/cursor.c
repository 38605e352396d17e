/* SPDX-License-Identifier: MIT */
#include "sqtt/cursor.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PLACEHOLDER_DWORDS 6
#define FIRST_TAG 0x67700000u

/* In every known release the cursor, or the pointer to it, is among the first members. */
#define WINDOW 64u

/* A packet may meet the end of one buffer of a chain, but not of several. */
#define MAX_PLACEHOLDERS_PER_PACKET 8

/*
 * process_vm_readv() refuses device mappings. A pipe takes them, and fails
 * where we would fault. Not through write(): in a program that is built with a
 * sanitizer, that would abort on the stale pointers which the search follows.
 */
static bool
peek(const struct injector *injector, const void *from, void *to, size_t size)
{
   const ssize_t written = syscall(SYS_write, injector->pipe[1], from, size);
   return written > 0 && read(injector->pipe[0], to, written) == (ssize_t)size;
}

static const char *
peek_pointer(const struct injector *injector, const char *from)
{
   const char *pointer;
   return peek(injector, from, &pointer, sizeof(pointer)) && (uintptr_t)pointer % 4 == 0 ? pointer
                                                                                         : NULL;
}

static uint32_t
record_placeholder(struct injector *injector, VkCommandBuffer commands)
{
   injector->device->vk.CmdWriteBufferMarkerAMD(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                                                injector->target.handle, 0, injector->next_tag);
   return injector->next_tag++;
}

/* The placeholder with this tag, if it is the last packet before the cursor at `stream`. */
static uint32_t *
placeholder_at(struct injector *injector, const char *stream, const struct cursor_path *path,
               uint32_t tag)
{
   const char *buffer = peek_pointer(injector, stream + path->buffer);
   uint32_t used, packet[PLACEHOLDER_DWORDS];

   if (!buffer || !peek(injector, stream + path->used, &used, sizeof(used)) ||
       used < PLACEHOLDER_DWORDS)
      return NULL;

   uint32_t *found = (uint32_t *)((uintptr_t)buffer + (used - PLACEHOLDER_DWORDS) * sizeof(used));
   if (!peek(injector, found, packet, sizeof(packet)) ||
       packet[0] != PM4_HEADER(PM4_COPY_DATA, PLACEHOLDER_DWORDS - 1) || packet[2] != tag)
      return NULL;

   const uint64_t address = (uint64_t)packet[5] << 32 | packet[4];
   if (!injector->target_address)
      injector->target_address = address;
   return address == injector->target_address ? found : NULL;
}

static const char *
follow_hops(const struct injector *injector, VkCommandBuffer commands,
            const struct cursor_path *path)
{
   const char *at = (const char *)commands;
   for (unsigned i = 0; at && i < path->hop_count; i++)
      at = peek_pointer(injector, at + path->hops[i]);
   return at;
}

static uint32_t *
find_placeholder(struct injector *injector, VkCommandBuffer commands,
                 const struct cursor_path *path, uint32_t tag)
{
   const char *stream = follow_hops(injector, commands, path);
   return stream ? placeholder_at(injector, stream, path, tag) : NULL;
}

/* The search */

struct search {
   struct injector *injector;
   VkCommandBuffer commands[2];
   uint32_t tags[2];

   /* The driver's allocations for the scratch pool, one of which is the command buffer object. */
   struct allocation {
      void *start;
      size_t size;
   } allocations[64];
   unsigned allocation_count;
};

static VKAPI_ATTR void *VKAPI_CALL
search_allocate(void *data, size_t size, size_t alignment, VkSystemAllocationScope scope)
{
   struct search *search = data;
   void *memory;

   if (posix_memalign(&memory, MAX2(alignment, sizeof(void *)), size) != 0)
      return NULL;
   if (search->allocation_count < ARRAY_SIZE(search->allocations))
      search->allocations[search->allocation_count++] = (struct allocation){memory, size};
   return memory;
}

static VKAPI_ATTR void *VKAPI_CALL
search_reallocate(void *data, void *memory, size_t size, size_t alignment,
                  VkSystemAllocationScope scope)
{
   return realloc(memory, size);
}

static VKAPI_ATTR void VKAPI_CALL
search_free(void *data, void *memory)
{
   free(memory);
}

/* 0 if the handle is not the driver's object, as above a layer that wraps it. */
static size_t
object_size(const struct search *search)
{
   for (unsigned i = search->allocation_count; i-- > 0;) {
      if (search->allocations[i].start == search->commands[0])
         return search->allocations[i].size;
   }
   return 0;
}

static bool
try_members(struct search *search, struct cursor_path *path)
{
   struct injector *injector = search->injector;
   const char *stream = follow_hops(injector, search->commands[0], path);

   for (path->buffer = 0; stream && path->buffer < WINDOW; path->buffer += sizeof(void *)) {
      if (!peek_pointer(injector, stream + path->buffer))
         continue;

      for (path->used = 0; path->used < WINDOW; path->used += sizeof(uint32_t)) {
         if (placeholder_at(injector, stream, path, search->tags[0]) &&
             find_placeholder(injector, search->commands[1], path, search->tags[1]))
            return true;
      }
   }
   return false;
}

/* Beyond the object lie its neighbours on the heap, and those can offer a false path. */
static bool
find_path(struct search *search, struct cursor_path *path)
{
   const size_t size = object_size(search);

   for (path->hop_count = 1; path->hop_count <= 2; path->hop_count++) {
      const unsigned second_hops = path->hop_count == 2 ? WINDOW : 1;

      for (path->hops[0] = 0; path->hops[0] + sizeof(void *) <= size;
           path->hops[0] += sizeof(void *)) {
         if (!peek_pointer(search->injector, (const char *)search->commands[0] + path->hops[0]))
            continue;

         for (path->hops[1] = 0; path->hops[1] < second_hops; path->hops[1] += sizeof(void *)) {
            if (try_members(search, path))
               return true;
         }
      }
   }
   return false;
}

static bool
search_cursor(struct injector *injector, uint32_t family)
{
   struct device *device = injector->device;
   struct search search = {.injector = injector};
   const VkAllocationCallbacks allocator = {
      .pUserData = &search,
      .pfnAllocation = search_allocate,
      .pfnReallocation = search_reallocate,
      .pfnFree = search_free,
   };
   VkCommandPool pool = device_create_command_pool(device, family, &allocator);
   bool ready = true;

   /* The two streams differ in length, so that no constant can pass for the count. */
   for (unsigned i = 0; ready && i < ARRAY_SIZE(search.commands); i++) {
      search.commands[i] = device_allocate_commands(device, pool);
      ready = device_begin_commands(device, search.commands[i]);
      for (unsigned n = 0; ready && n < 2 + 3 * i; n++)
         search.tags[i] = record_placeholder(injector, search.commands[i]);
   }

   const bool found = ready && find_path(&search, &injector->path);
   device->vk.DestroyCommandPool(device->handle, pool, &allocator);
   return found;
}

bool
injector_init(struct injector *injector, struct device *device, uint32_t family)
{
   *injector = (struct injector){.device = device, .pipe = {-1, -1}, .next_tag = FIRST_TAG};

   return pipe2(injector->pipe, O_CLOEXEC | O_NONBLOCK) == 0 &&
          mapped_buffer_init(&injector->target, device, sizeof(uint32_t)) &&
          search_cursor(injector, family);
}

void
injector_finish(struct injector *injector)
{
   mapped_buffer_finish(&injector->target, injector->device);
   for (unsigned i = 0; i < 2 && injector->pipe[i] >= 0; i++)
      close(injector->pipe[i]);
}

/* Writing */

/* Dwords that end at the driver's cursor, and that we have checked and filled with NOPs. */
struct room {
   uint32_t *start;
   unsigned dwords;
};

static bool
widen(struct injector *injector, VkCommandBuffer commands, struct room *room)
{
   /* The call may first emit a cache flush, or chain to a new buffer: look only after it. */
   const uint32_t tag = record_placeholder(injector, commands);
   uint32_t *placeholder = find_placeholder(injector, commands, &injector->path, tag);
   if (!placeholder)
      return false;

   for (unsigned i = 0; i < PLACEHOLDER_DWORDS; i++)
      placeholder[i] = PM4_NOP;

   if (!room->start || placeholder != room->start + room->dwords)
      *room = (struct room){placeholder, 0};
   room->dwords += PLACEHOLDER_DWORDS;
   return true;
}

bool
injector_write(struct injector *injector, VkCommandBuffer commands, const struct pm4 *pm4)
{
   struct room room = {0};

   for (uint32_t at = 0, dwords; at < pm4->count; at += dwords) {
      dwords = pm4_packet_dwords(pm4->dwords[at]);

      for (unsigned tries = 0; !room.start || room.dwords < dwords; tries++) {
         if (tries == MAX_PLACEHOLDERS_PER_PACKET || !widen(injector, commands, &room))
            return false;
      }
      memcpy(room.start, &pm4->dwords[at], dwords * sizeof(*room.start));
      room.start += dwords;
      room.dwords -= dwords;
   }
   return true;
}
