/* SPDX-License-Identifier: MIT */
#include "timing/hang_marks.h"

#include "core/resources.h"

#define WORDS_PER_PAGE 1024
#define WORD_STRIDE (2 * sizeof(uint32_t)) /* each has a spare one beside it */

struct mark_word {
   struct gt_link link;
   struct mark_store *store;
   VkBuffer buffer;
   uint32_t offset;
   _Atomic uint32_t *value;
};

struct mark_page {
   struct mark_page *next;
   struct mapped_buffer memory;
   struct mark_word words[WORDS_PER_PAGE];
};

struct mark_store {
   bool fills; /* for lack of buffer markers */

   pthread_mutex_t lock;
   struct mark_page *pages;
   struct gt_link *free;
   struct gt_stack returned;
};

static bool
is_asked_for(const struct gt_options *options)
{
   return options->hang_after_ns != 0;
}

/* On a GPU a fill would need the pipeline drained, and there the timestamps can be read. */
static bool
create_store(struct vulkan_device *device, const VkDeviceCreateInfo *info)
{
   const bool has_markers = device->extras.usable[EXTRA_BUFFER_MARKER];
   struct mark_store *store =
      has_markers || is_lavapipe(&device->properties) ? calloc(1, sizeof(*store)) : NULL;
   if (!store)
      return false;

   store->fills = !has_markers;
   pthread_mutex_init(&store->lock, NULL);
   device->state[INSTRUMENT_HANG_MARKS] = store;
   return true;
}

static void
destroy_store(struct vulkan_device *device)
{
   struct mark_store *store = device->state[INSTRUMENT_HANG_MARKS];

   for (struct mark_page *page = store->pages, *next; page; page = next) {
      next = page->next;
      mapped_buffer_finish(&page->memory, device);
      free(page);
   }
   free(store);
}

/* Returns one of its words, and puts the others into the store. */
static struct mark_word *
add_page(struct mark_store *store, struct vulkan_device *device)
{
   struct mark_page *page = malloc(sizeof(*page));
   if (!page || !mapped_buffer_init(&page->memory, device, WORDS_PER_PAGE * WORD_STRIDE)) {
      free(page);
      return NULL;
   }

   for (uint32_t i = 0; i < WORDS_PER_PAGE; i++) {
      page->words[i] = (struct mark_word){{0},
                                          store,
                                          page->memory.handle,
                                          i * WORD_STRIDE,
                                          (_Atomic uint32_t *)page->memory.data + 2 * (size_t)i};
      if (i)
         gt_stack_push(&store->returned, &page->words[i].link);
   }

   pthread_mutex_lock(&store->lock);
   page->next = store->pages;
   store->pages = page;
   pthread_mutex_unlock(&store->lock);
   return page->words;
}

static struct mark_word *
take_word(struct mark_store *store, struct vulkan_device *device)
{
   pthread_mutex_lock(&store->lock);
   struct gt_link *link = store->free ? store->free : gt_stack_take(&store->returned);
   store->free = link ? link->next : NULL;
   pthread_mutex_unlock(&store->lock);

   return link ? container_of(link, struct mark_word, link) : add_page(store, device);
}

static void
return_word(void *state)
{
   struct mark_word *word = state;
   gt_stack_push(&word->store->returned, &word->link);
}

/* Our commands are none of the thread trace's business. */
static const struct device_table *
table_below(const struct vulkan_device *device)
{
   return device->below ? device->below : &device->vk;
}

static void
write_mark(struct command_buffer *buffer, uint32_t value)
{
   static const VkMemoryBarrier after_last_fill = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                                   VK_ACCESS_TRANSFER_WRITE_BIT,
                                                   VK_ACCESS_TRANSFER_WRITE_BIT};
   const struct mark_word *word = buffer->recording->state[INSTRUMENT_HANG_MARKS];
   const struct device_table *vk = table_below(buffer->device);

   if (!word || buffer->at.barred)
      return;

   if (!word->store->fills) {
      vk->CmdWriteBufferMarkerAMD(buffer->handle, ENDING, word->buffer, word->offset, value);
   } else if (!buffer->at.in_pass) {
      /* lavapipe rasterises on other threads, until a barrier waits for them. */
      vk->CmdPipelineBarrier(buffer->handle, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                             VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1, &after_last_fill, 0, NULL, 0,
                             NULL);
      vk->CmdFillBuffer(buffer->handle, word->buffer, word->offset, sizeof(value), value);
      buffer->at.gap = GAP_WORK;
   }
}

static void
mark_opening(struct command_buffer *buffer)
{
   struct recording *recording = buffer->recording;
   struct mark_store *store = buffer->device->state[INSTRUMENT_HANG_MARKS];

   /* RADV 22.3 does not make a marker's buffer resident, so another command must use it. */
   const bool needs_fill = buffer->device->driver == VK_DRIVER_ID_MESA_RADV;

   /* Without a first mark, the word could hold what an earlier execution left. */
   if (!recording->stamped || !buffer->pool->family->can_copy || buffer->at.barred ||
       ((store->fills || needs_fill) && buffer->at.in_pass))
      return;

   struct mark_word *word = recording->state[INSTRUMENT_HANG_MARKS] =
      take_word(store, buffer->device);
   if (!word)
      return;

   *word->value = MARK_NOT_BEGUN;
   if (needs_fill) {
      table_below(buffer->device)
         ->CmdFillBuffer(buffer->handle, word->buffer, word->offset + sizeof(uint32_t),
                         sizeof(uint32_t), 0);
      buffer->at.gap = GAP_WORK;
   }
   write_mark(buffer, MARK_BEGUN);
}

static void
mark_closing(struct command_buffer *buffer)
{
   write_mark(buffer, MARK_CLOSED);
}

static void
mark_after(struct command_buffer *buffer, struct entry *entry)
{
   if (entry->kind == ENTRY_COMMAND || entry->kind == ENTRY_PASS_END)
      write_mark(buffer, MARK_AFTER_ENTRY(entry - buffer->recording->entries.items));
}

uint32_t
hang_marks_read(const struct recording *recording)
{
   return *((const struct mark_word *)recording->state[INSTRUMENT_HANG_MARKS])->value;
}

bool
hang_marks_follow(const struct recording *recording, const struct entry *entry)
{
   const struct mark_word *word = recording->state[INSTRUMENT_HANG_MARKS];

   if (!entry)
      return !recording->ends_suspended;
   return entry->kind == ENTRY_PASS_END ||
          (entry->kind == ENTRY_COMMAND && !(word->store->fills && entry->approximate));
}

const struct instrument hang_marks_instrument = {
   .name = "hang marks",
   .is_asked_for = is_asked_for,
   .extras = 1u << EXTRA_BUFFER_MARKER,
   .device_created = create_store,
   .device_destroyed = destroy_store,
   .buffer_opened = mark_opening,
   .buffer_closing = mark_closing,
   .after_command = mark_after,
   .recording_released = return_word,
};
