/* SPDX-License-Identifier: MIT */

/*
 * A recording is what the layer knows about one Begin..End of a command
 * buffer: a list of entries, and the timestamp queries that they refer to.
 *
 * It is immutable once ended, and counted, because its executions are read
 * after the program may have reset or freed the command buffer.
 *
 * Recordings are cached in the command pool that they came from, which Vulkan
 * lets one thread at a time use. Their queries go back to the device's store.
 */
#pragma once

#include <pthread.h>

#include "core/device.h"
#include "recording/query_store.h"
#include "trace/trace.h"
#include "util/array.h"
#include "util/map.h"
#include "util/stack.h"

/* A stamp is the index of a result of its recording, or one of these. */
#define STAMP_MISSING UINT32_MAX        /* wanted, and counted as lost */
#define STAMP_UNWANTED (UINT32_MAX - 1) /* below the level of detail */
#define STAMP_OPENING (UINT32_MAX - 2)  /* the same as the recording's first */

/*
 * When a timestamp is taken. An ENDING one is written once all earlier work on
 * the queue is done. A STARTING one may be written while that is still running.
 */
#define STARTING VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT
#define ENDING VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT

enum entry_kind {
   ENTRY_COMMAND,
   ENTRY_PASS_BEGIN,
   ENTRY_PASS_END,
   ENTRY_LABEL_BEGIN,
   ENTRY_LABEL_END,
   ENTRY_EVENT_WAIT, /* for one that only the host sets */
   ENTRY_SECONDARY,  /* the next of the recording's secondaries runs here */
};

struct entry {
   uint8_t kind;
   uint8_t stage;
   bool approximate;
   bool has_grid;
   uint32_t stamp;
   struct gt_name *name;
   struct gt_callstack *callstack; /* of a command or a pass; or NULL */

   union {
      struct {
         uint32_t end_stamp;
         uint32_t grid[3];
         union {
            uint32_t workgroup[3];
            uint64_t bytes; /* a transfer's, or 0 */
         };
         uint32_t count; /* see timing/counters.h */
      } command;
      struct {
         VkExtent2D area;
         struct gt_name *pipeline; /* the first one bound in it */
      } pass;
      uint32_t label_text; /* offset */
      uint64_t event;
   };
};

/* Consecutive queries that each get `width` values. Their results follow one another. */
struct query_range {
   VkQueryPool pool;
   uint32_t first, count, width;
};

struct recording {
   struct gt_link link;
   struct command_pool *pool;
   atomic_uint references;

   bool stamped;
   enum gt_loss why_unstamped; /* also why a stamp is missing from a stamped one */
   bool simultaneous;
   bool has_simultaneous_flag; /* even if it can only run once */
   bool runs_once;
   bool resumes, ends_suspended;
   bool has_event_wait;       /* such an entry */
   uint32_t opening, closing; /* stamps */
   struct gt_name *first_pipeline;
   void *state[INSTRUMENT_COUNT];

   GT_ARRAY(struct entry) entries;
   GT_ARRAY(char) text;
   GT_ARRAY(struct recording *) secondaries;

   GT_ARRAY(struct query_block *) blocks;
   GT_ARRAY(struct query_range) ranges;
   uint32_t stamp_count; /* results: once it has ended, those of any counters too */
   uint32_t room;        /* queries by which the last range can still grow */
   uint64_t layout;      /* a hash of which queries it uses, and how. Set when it ends */
   struct query_block *open_block;
   struct query_range *open_range;

   /* Where the host resets: how often a reusable one was submitted, and which was last read. */
   atomic_uint generation, read_generation;

   /* For a simultaneous-use primary, which has only one queue: where it last stood. */
   uint64_t last_serial;
   uint32_t last_unit;
};

struct command_pool {
   struct vulkan_device *device;
   const struct family *family;
   bool is_protected;
   struct command_pool *next_made, *next_parked;

   GT_ARRAY(struct command_buffer *) buffers;
   struct gt_link *free_recordings;
   struct gt_stack returned; /* recordings, from whichever thread held the last reference */
};

enum bind_point {
   BIND_GRAPHICS,
   BIND_COMPUTE,
   BIND_RAY_TRACING,
   BIND_NONE,
};

static inline enum bind_point
bind_point_of(VkPipelineBindPoint point)
{
   return point == VK_PIPELINE_BIND_POINT_GRAPHICS          ? BIND_GRAPHICS
          : point == VK_PIPELINE_BIND_POINT_COMPUTE         ? BIND_COMPUTE
          : point == VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR ? BIND_RAY_TRACING
                                                            : BIND_NONE;
}

#define NAMING_STAGES 3

struct binding {
   struct gt_name *name;
   uint32_t workgroup[3];
};

/* What has been recorded since the latest stamp. */
enum gap {
   GAP_EMPTY,
   GAP_BRIEF, /* barriers and the like, which count towards the next command */
   GAP_WORK,  /* whose time no later command may be charged */
};

/* Where in its command stream a buffer stands. Reset by each Begin. */
struct position {
   bool opened; /* it is known whether the buffer resumes a pass */
   bool wants_opening;
   bool in_pass;
   bool continues_pass; /* a secondary inside its primary's pass */
   bool will_suspend;
   bool has_program_statistics; /* such a query of the program's is active */
   bool barred;                 /* no timestamp is legal here */
   bool stamps_lag;             /* see commands.c */
   bool dma_is_busy;            /* see hooks/transfers.c */
   enum gap gap;
   uint32_t latest_stamp; /* unless the gap is GAP_WORK */
   uint32_t chain_room;   /* see commands.h */
   uint32_t views;        /* queries that a timestamp takes */
   uint32_t unnamed_pass; /* 1 + the entry that waits for its first pipeline */
   const struct object *render_pass;
   uint32_t subpass;
   struct binding bound[BIND_NONE + 1];
   struct gt_name *shader_names[NAMING_STAGES]; /* of shader objects */
};

struct command_buffer {
   VkCommandBuffer handle;
   struct vulkan_device *device;
   struct command_pool *pool;
   uint32_t index_in_pool;
   bool is_primary;
   _Atomic(struct gt_name *) name;

   struct recording *recording; /* NULL if there was no memory for one */
   struct position at;
};

/* A destroyed pool is parked for the next, so that a recording always has one to return to. */
struct command_pools {
   pthread_mutex_t lock;
   struct command_pool *made, *parked;
   struct gt_map by_handle;
   struct command_buffer untracked; /* stands in for one that we had no memory for */
};

extern struct gt_map command_buffers __attribute__((visibility("hidden")));

/* Never NULL. */
struct command_buffer *command_buffer_of(VkCommandBuffer handle);
void command_buffer_set_name(uint64_t handle, struct gt_name *name);

/* These use the pool. Without memory for it, a buffer is not tracked. */
void command_buffer_track(struct command_pool *pool, VkCommandBuffer handle, bool is_primary);
void command_buffer_drop_recording(struct command_buffer *buffer);
void command_buffer_forget(VkCommandBuffer handle);
void command_pool_park(struct command_pool *pool);

/* A pool that lasts as long as the device, or NULL. */
struct command_pool *command_pool_take(struct vulkan_device *device, const struct family *family);
void command_pools_finish(struct vulkan_device *device);

/* An empty recording with one reference, or NULL. Uses the pool. */
struct recording *recording_create(struct command_pool *pool);

/* Thread safe. Accepts NULL. */
void recording_unref(struct recording *recording);

static inline struct recording *
recording_ref(struct recording *recording)
{
   assert(recording->references);
   atomic_fetch_add_explicit(&recording->references, 1, memory_order_relaxed);
   return recording;
}

static inline const char *
label_text(const struct recording *recording, const struct entry *entry)
{
   return entry->label_text == UINT32_MAX ? "" : recording->text.items + entry->label_text;
}

/* It gets no timestamps of its own from here on. */
void recording_leave_unstamped(struct recording *recording, enum gt_loss why);

/* Nothing may be added after this. */
void recording_end(struct recording *recording, bool is_primary);

/* Frees the recordings that a pool has cached. Uses the pool. */
void recordings_trim(struct command_pool *pool);

struct stamp {
   VkQueryPool pool;
   uint32_t query;
   uint32_t number; /* or STAMP_MISSING */
};

/* Takes `views` consecutive queries, of which the first is read. Uses the pool. */
struct stamp recording_add_stamp(struct recording *recording, uint32_t views);

/* The same for one view, while recording->room is not 0. */
static inline struct stamp
recording_take_next_stamp(struct recording *recording)
{
   struct query_block *block = recording->open_block;

   assert(recording->room && block->next < block->end);
   recording->room--;
   recording->open_range->count++;
   return (struct stamp){block->pool, block->next++, recording->stamp_count++};
}
