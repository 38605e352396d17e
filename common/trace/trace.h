/* SPDX-License-Identifier: MIT */

/*
 * The trace of this process: libgputap, which both layers share.
 *
 * The program's threads only leave records. A host call goes into a queue
 * that belongs to its thread; GPU work stays with the layer that saw it.
 *
 * One collector thread wakes every few milliseconds. With no lock held, it has
 * each source (a Vulkan device, the OpenCL layer) gather the work that has
 * finished. Then it takes the write lock, has them answer with gt_write_*()
 * calls, drains the threads' queues, and hands everything to the file's thread.
 * What a slow or full disk does not take is dropped and counted.
 *
 * Under `record` the writer's buffers are shared with it. A thread that returns
 * from a wait writes that work there itself, so no way of ending can lose it.
 *
 * Our threads exist only while the trace is held. Without them, and once exit
 * has begun, whichever thread has something to say does the writing.
 *
 * A forked child forgets its parent's trace, and starts one of its own when it
 * next calls gt_trace_start().
 *
 * Everything is thread safe, except where it says "collector only": that is
 * whoever holds the write lock.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "trace/schema.h"
#include "util/macros.h"
#include "util/options.h"
#include "util/text.h"

/* Runs the statement the first time that any thread passes here. The others do not wait for it. */
#define GT_ONCE(statement)                                                                         \
   do {                                                                                            \
      static atomic_bool done;                                                                     \
      if (unlikely(!done) && !atomic_exchange(&done, true))                                        \
         statement;                                                                                \
   } while (0)

/* Opens the file, once. False if this process is not traced. */
GT_EXPORT bool gt_trace_start(void);

/*
 * Held for each device or context of the program's. When the last is let go, our
 * threads end first, so that a program with none of its own left has none at all.
 */
GT_EXPORT void gt_trace_hold(void);
GT_EXPORT void gt_trace_let_go(void);

/* Valid once gt_trace_start() has returned true. */
GT_EXPORT const struct gt_options *gt_trace_options(void);

/*
 * Exit handlers run newest first, and drivers add theirs late. Call this when
 * a driver has just done something for the first time, to stay ahead of it.
 */
GT_EXPORT void gt_trace_outlive_driver(void);

/* The same, for a place that is passed often. */
#define GT_OUTLIVE_DRIVER_ONCE() GT_ONCE(gt_trace_outlive_driver())

/*
 * Creates a file beside the trace, named after it, and has a thread write the allocated
 * bytes, which it takes. False and errno; a later failure is a loss. Collector only.
 */
GT_EXPORT bool gt_trace_write_sibling(const char *suffix, char path[PATH_MAX], char *bytes,
                                      size_t size);

/* Names */

/* Lives as long as the process: either static, or from gt_name_get(). */
struct gt_name {
   const char *text;
   const struct gt_shader *shader; /* that it stands for, or NULL; see shader.h */

   /* The writer's. */
   uint32_t segment, id, track;
   uint8_t described;
   bool is_lasting, is_saved, counts_bytes;
   struct gt_name *next_lasting;
   uint64_t value, value_time; /* of a counter */
};

#define GT_STATIC_NAME(string)                                                                     \
   __extension__({                                                                                 \
      static struct gt_name static_name = {.text = (string)};                                      \
      &static_name;                                                                                \
   })

/* The one name with this text. Takes a lock. NULL when there is no room for more names. */
GT_EXPORT struct gt_name *gt_name_get(const char *text);

/* The same for a name that the program gives. These cannot use up the room of the others. */
GT_EXPORT struct gt_name *gt_name_get_given(const char *text);

/* The recording window */

/* Whether something that starts now is to be recorded. */
GT_EXPORT bool gt_window_is_open(uint64_t now);

/* Whether it is open or about to open, so that work being prepared now may run inside it. */
GT_EXPORT bool gt_window_is_near(void);

/* One window of the program's, which has frames of its own. Lives as long as the process. */
struct gt_display {
   struct gt_name track;
   uint32_t number;
   _Atomic uint64_t frame, frame_began; /* the one in progress */
};

/* Its frames count on from the process's. NULL when memory is short. */
GT_EXPORT struct gt_display *gt_display_create(void);

/* The frame in progress, counted from 1, on the display that has come furthest. */
GT_EXPORT uint64_t gt_frame_current(void);

/* Ends the display's frame. The text must last. */
GT_EXPORT void gt_frame_end(struct gt_display *display, const char *present_mode, uint64_t now);

/* What the program's threads record */

/* Ids differ between processes only above these bits. */
#define GT_ID_BITS 40

/* The first of `count` consecutive ids for GPU slices, unique in the whole trace. */
GT_EXPORT uint64_t gt_trace_reserve_ids(uint32_t count);

struct gt_call {
   struct gt_name *name;
   uint64_t begin, end;

   uint64_t first_caused; /* ids of GPU slices */
   uint32_t caused_count;
   uint32_t submission;
   uint64_t waited_for;

   bool is_idle; /* a wait or flush that timed out, or took less than GT_IDLE_CALL_NS */
};

#define GT_IDLE_CALL_NS 10000

/* A call on this thread. Ignored if it began outside the window. Runs of idle ones are folded. */
GT_EXPORT void gt_record_call(const struct gt_call *call);

/* Something that the user should know when reading the trace. Kept once for each text. */
GT_EXPORT void gt_record_note(const char *format, ...) GT_PRINTF(1, 2);

/* The same, for a place that is passed often. */
#define GT_NOTE_ONCE(text) GT_ONCE(gt_record_note(text))

/* On stderr now, and in the trace for later. */
#define GT_REMARK(...) (gt_message(__VA_ARGS__), gt_record_note(__VA_ARGS__))

/* A label that has no slice, because the program never ended it. The first few are named. */
GT_EXPORT void gt_record_open_label(const char *text);

enum gt_loss {
   GT_LOSS_MEMORY,
   GT_LOSS_BACKLOG,
   GT_LOSS_UNFINISHED,
   GT_LOSS_DEVICE_LOST,
   GT_LOSS_IMPOSSIBLE_TIME,
   GT_LOSS_NO_TIMESTAMPS,
   GT_LOSS_NO_RESULTS,
   GT_LOSS_STOPPED_CLOCK,
   GT_LOSS_LABEL_DEPTH,
   GT_LOSS_PROTECTED,
   GT_LOSS_DEVICE_GROUP,
   GT_LOSS_SIMULTANEOUS_USE,
   GT_LOSS_NO_PLACE,
   GT_LOSS_BEFORE_WINDOW,
   GT_LOSS_OVERWRITTEN,
   GT_LOSS_UNKNOWN_STRUCTURE,
   GT_LOSS_THREAD_TRACE,
   GT_LOSS_NO_PROFILING,
   GT_LOSS_FAILED_COMMAND,
   GT_LOSS_UNWRITABLE,
   GT_LOSS_CAPTURE,
   GT_LOSS_SHADER_FILE,
   GT_LOSS_COUNT,
};

/* Counts events that the trace lacks. The first of each kind is reported on stderr. */
GT_EXPORT void gt_record_loss(enum gt_loss loss, uint64_t count);

/* Sources of GPU work */

enum gt_poll {
   GT_POLL_RUNNING, /* the driver may be called; in no other mode may it */
   GT_POLL_WRITING,
   GT_POLL_WAITED, /* on a thread of the program's, which has just harvested */
   GT_POLL_LAST,   /* whatever has not finished never will */
};

struct gt_source {
   /* With no lock held: GT_POLL_RUNNING, and GT_POLL_LAST ahead of that write. May be NULL. */
   void (*gather)(struct gt_source *source, enum gt_poll mode);

   /* Collector only, and never GT_POLL_RUNNING. */
   void (*write)(struct gt_source *source, enum gt_poll mode);

   atomic_bool has_news; /* set by whoever harvests something */

   /* The list's. */
   struct gt_source *next;
   atomic_uint visitors;
   bool is_leaving;
};

/* Does nothing if it is there already. Never waits for the collector. */
GT_EXPORT void gt_source_add(struct gt_source *source);

/* Polls it with GT_POLL_LAST, and never again. */
GT_EXPORT void gt_source_remove(struct gt_source *source);

/* Writes what is harvested, on this thread and to memory only. Gives up if the disk is behind. */
GT_EXPORT void gt_source_write(struct gt_source *source);

/* After a wait and its harvest: the same, if there is news and that memory outlives the process. */
GT_EXPORT void gt_source_keep_waited(struct gt_source *source);

/* Asks the collector to come early. */
GT_EXPORT void gt_trace_wake(void);

/* Collects and writes on this thread, without calling a driver. */
GT_EXPORT void gt_trace_flush(void);

/* Counts a batch or command, so that `record` knows what a sudden end has cost. */
GT_EXPORT void gt_work_begun(void);

/* What sources write. Collector only. */

/* So many of those that were begun are dealt with. */
GT_EXPORT void gt_work_written(uint32_t count);

struct gt_gpu {
   enum gt_api api;
   char name[256];
   char driver[256];
   char pci_address[16]; /* as sysfs has it, or "" */
   uint64_t identity;    /* tells two devices of one name apart, the same in every process */

   /* The writer's. */
   uint32_t segment, id, context;
   const char *clock_method;
   uint64_t clock_error;
};

struct gt_queue {
   struct gt_gpu *gpu;
   char name[96];

   /* The writer's. */
   uint32_t segment, id;
   struct gt_flight_memory {
      uint32_t segment; /* in which a list was last written; 0: the trace holds none */
      uint64_t hash, written_at, listing_ns;
      uint64_t announced; /* the `since` of the latest hang on stderr */
   } flight;
};

/* The value is `text`, or `number` if that is NULL. */
struct gt_field {
   const char *key;
   const char *text;
   uint64_t number;
};

#define GT_MAX_FIELDS 12

struct gt_slice {
   struct gt_queue *queue;
   uint64_t id; /* 0: any unused one */
   uint64_t start, end;
   uint32_t submission;

   bool has_wait;
   uint64_t wait_ns; /* from its enqueue to its start */
   const uint64_t *waited_for;
   uint32_t wait_count;

   uint64_t likeness; /* a hash of all that follows, or 0 */

   enum gt_stage stage;
   struct gt_name *name;
   const char *text; /* instead, for a name that may never come again */

   const uint32_t *grid;      /* three counts of workgroups, or NULL */
   const uint32_t *workgroup; /* three sizes, or NULL */

   const struct gt_field *fields;
   uint32_t field_count;
   struct gt_callstack *callstack; /* or NULL */
};

GT_EXPORT void gt_write_slice(const struct gt_slice *slice);

/*
 * Most slices are like an earlier one. This writes one for far less, and reads nothing that
 * follows its likeness. If it returns false, fill in the rest and call the above.
 */
GT_EXPORT bool gt_write_repeat(const struct gt_slice *slice);

/* For a shader that has run inside a slice of another name. Accepts NULL. */
GT_EXPORT void gt_write_shader(struct gt_name *name);

/* How the device's times were put on the trace's clock. Written only when it is news. */
GT_EXPORT void gt_write_clock(struct gt_gpu *gpu, const char *method, uint64_t error_ns);
