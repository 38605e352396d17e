/* SPDX-License-Identifier: MIT */
#include "sqtt/injector.h"

#include <string.h>

#define FIRST_TAG 0x67700000u

/* A packet may meet the end of one buffer of a chain, but not of several. */
#define MAX_PLACEHOLDERS_PER_PACKET 8

/* Returns its tag, which no earlier placeholder in this thread's command buffers had. */
static uint32_t
record_placeholder(const struct injector *injector, VkCommandBuffer commands)
{
   static _Thread_local uint32_t recorded;
   const uint32_t tag = FIRST_TAG + recorded++;

   injector->device->vk.CmdWriteBufferMarkerAMD(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                                                injector->target.handle, 0, tag);
   return tag;
}

bool
injector_flush_is_pending(const struct injector *injector, VkCommandBuffer commands)
{
   return injector->pending_flush &&
          *(const uint32_t *)((const char *)commands + injector->pending_flush);
}

/* Dwords that end at the driver's cursor, and that we have checked and filled with NOPs. */
struct room {
   uint32_t *start;
   unsigned dwords;
};

static bool
widen(const struct injector *injector, VkCommandBuffer commands, struct room *room)
{
   /* The call may first emit a cache flush, or chain to a new buffer: look only after it. */
   const uint32_t tag = record_placeholder(injector, commands);
   const struct amd_cursor cursor = amd_cursor_follow(&injector->path, commands);
   if (cursor.used < AMD_PLACEHOLDER_DWORDS)
      return false;

   /* The buffer may be write-combined, where each read is a trip over the bus. */
   uint32_t *placeholder = cursor.dwords + cursor.used - AMD_PLACEHOLDER_DWORDS;
   uint32_t packet[AMD_PLACEHOLDER_DWORDS];
   memcpy(packet, placeholder, sizeof(packet));
   if (!amd_is_placeholder(packet, tag, injector->target_address))
      return false;

   for (unsigned i = 0; i < AMD_PLACEHOLDER_DWORDS; i++)
      placeholder[i] = PM4_NOP;

   if (!room->start || placeholder != room->start + room->dwords)
      *room = (struct room){placeholder, 0};
   room->dwords += AMD_PLACEHOLDER_DWORDS;
   return true;
}

bool
injector_write(const struct injector *injector, VkCommandBuffer commands, const struct pm4 *pm4)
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

void
injector_make_harmless(const struct injector *injector, VkCommandBuffer commands)
{
   injector->device->below->CmdFillBuffer(commands, injector->target.handle, 0, sizeof(uint32_t),
                                          0);
}

/* Studying the driver, in command buffers that are never submitted */

struct study {
   struct injector *injector;
   struct amd_cursor_search search;
   VkAllocationCallbacks allocator;
   bool has_path;

   /* The driver's allocations for the scratch pool, one of which is the command buffer object. */
   struct allocation {
      void *start;
      size_t size;
   } allocations[64];
   unsigned allocation_count;
};

static VKAPI_ATTR void *VKAPI_CALL
study_allocate(void *data, size_t size, size_t alignment, VkSystemAllocationScope scope)
{
   struct study *study = data;
   void *memory;

   if (posix_memalign(&memory, MAX2(alignment, sizeof(void *)), size) != 0)
      return NULL;
   if (study->allocation_count < ARRAY_SIZE(study->allocations))
      study->allocations[study->allocation_count++] = (struct allocation){memory, size};
   return memory;
}

static VKAPI_ATTR void *VKAPI_CALL
study_reallocate(void *data, void *memory, size_t size, size_t alignment,
                 VkSystemAllocationScope scope)
{
   return realloc(memory, size);
}

static VKAPI_ATTR void VKAPI_CALL
study_free(void *data, void *memory)
{
   free(memory);
}

/* 0 if the handle is not the driver's object, as above a layer that wraps it. */
static size_t
object_size(const struct study *study, const void *object)
{
   for (unsigned i = study->allocation_count; i-- > 0;) {
      if (study->allocations[i].start == object)
         return study->allocations[i].size;
   }
   return 0;
}

/* A new command buffer that holds some placeholders. Its object is NULL on failure. */
static struct amd_cursor_evidence
make_evidence(const struct study *study, VkCommandPool pool, VkCommandBufferLevel level,
              unsigned placeholders)
{
   struct vulkan_device *device = study->injector->device;
   VkCommandBuffer commands = device_allocate_commands(device, pool, level);
   struct amd_cursor_evidence evidence = {device_begin_commands(device, commands, 0) ? commands
                                                                                     : NULL};

   while (evidence.object && placeholders--)
      evidence.tag = record_placeholder(study->injector, commands);
   return evidence;
}

/* The first word of the object that is set after each barrier, and clear after each placeholder. */
static unsigned
find_pending_flush(const struct injector *injector, VkCommandBuffer commands, size_t size)
{
   static const VkMemoryBarrier barrier = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_SHADER_READ_BIT,
   };
   const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
   const uint32_t *words = (const uint32_t *)commands, count = size / sizeof(*words);
   bool *ruled_out = calloc(count, sizeof(*ruled_out));

   for (unsigned round = 0; ruled_out && round < 4; round++) {
      const bool is_pending = round % 2 == 0;

      if (is_pending)
         injector->device->vk.CmdPipelineBarrier(commands, stage, stage, 0, 1, &barrier, 0, NULL, 0,
                                                 NULL);
      else
         record_placeholder(injector, commands);
      for (uint32_t i = 0; i < count; i++)
         ruled_out[i] |= (words[i] != 0) != is_pending;
   }

   const bool *found = ruled_out ? memchr(ruled_out, false, count) : NULL;
   const unsigned offset = found ? (found - ruled_out) * sizeof(*words) : 0;
   free(ruled_out);
   return offset;
}

static bool
find_path(struct study *study, VkCommandPool pool)
{
   struct injector *injector = study->injector;
   const struct amd_cursor_evidence evidence[] = {
      make_evidence(study, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 2),
      make_evidence(study, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 5),
   };
   const size_t size = object_size(study, evidence[0].object);

   if (!evidence[0].object || !evidence[1].object ||
       !amd_cursor_find(&study->search, evidence, size, &injector->path))
      return false;

   injector->target_address = study->search.target;
   injector->pending_flush =
      find_pending_flush(injector, (VkCommandBuffer)evidence[0].object, size);
   return true;
}

static bool
study_family(struct study *study, uint32_t family)
{
   struct injector *injector = study->injector;
   struct vulkan_device *device = injector->device;
   VkCommandPool pool = device_create_command_pool(device, family, &study->allocator);
   bool holds = study->has_path || (study->has_path = find_path(study, pool));

   for (VkCommandBufferLevel level = 0; level <= VK_COMMAND_BUFFER_LEVEL_SECONDARY; level++)
      holds = holds && amd_cursor_confirm(&study->search, &injector->path,
                                          make_evidence(study, pool, level, 3));

   device->vk.DestroyCommandPool(device->handle, pool, &study->allocator);
   return holds;
}

bool
injector_init(struct injector *injector, struct vulkan_device *device)
{
   struct study study = {
      .injector = injector,
      .allocator = {&study, study_allocate, study_reallocate, study_free},
   };

   *injector = (struct injector){.device = device};
   if (!mapped_buffer_init(&injector->target, device, sizeof(uint32_t)) ||
       !amd_cursor_search_init(&study.search))
      return false;

   bool holds = true;
   for (uint32_t i = 0; holds && i < device->family_count; i++)
      holds = !device->families[i].queue_count || !device->families[i].can_copy ||
              study_family(&study, i);

   amd_cursor_search_finish(&study.search);
   return holds && study.has_path;
}

void
injector_finish(struct injector *injector)
{
   if (injector->device)
      mapped_buffer_finish(&injector->target, injector->device);
}
