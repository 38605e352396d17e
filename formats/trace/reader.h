/* SPDX-License-Identifier: MIT */

/*
 * Reads a trace back as events, in file order, in memory that does not grow with its length.
 *
 * A process's sequence may start again any number of times, and then repeats its descriptions under
 * the same ids. A repeated process is visited once. Repeated clocks and notes are visited each
 * time.
 */
#pragma once

#include "formats/trace/packets.h"

/* Longer text is cut, as by gt_text_fit(). With its terminator. */
#define GT_READ_MAX_TEXT 1025

/* Only an export of several machines' traces tells them apart. */
struct gt_read_machine {
   uint32_t id;
   const char *name; /* or NULL */
};

struct gt_read_process {
   uint32_t sequence; /* tells the processes of a trace apart, even two of one pid */
   uint32_t pid;      /* 0, with an empty name, for work that `export` added */
   const char *name;
   struct gt_read_machine machine;
};

struct gt_read_slice {
   const struct gt_read_process *process;
   enum gt_stage stage;
   const char *name;
   const char *queue;
   uint64_t id;
   uint64_t start, duration;
   uint64_t bytes;
   uint32_t submission; /* 0: none */
   bool approximate, unfinished, untimed;
   bool has_loose_name;  /* which is not interned */
   bool has_invocations; /* among its extra data */
   uint32_t stack;       /* 0: none */

   /* Which build of its shader ran, and that one's specialisation or options; or "". */
   const char *shader_id, *variant;

   struct pb_message encoded, encoded_launch;
};

/* Zeroes where the slice does not say. */
struct gt_read_launch {
   uint32_t grid[3], workgroup[3];
};

struct gt_read_launch gt_read_launch(const struct gt_read_slice *slice);

/* The slice's extra data of this key, copied to `out`; or NULL if it has none. */
const char *gt_read_extra(const struct gt_read_slice *slice, const char *key,
                          char out[GT_READ_MAX_TEXT]);

/* For how long an OpenCL command had been enqueued when it started; 0 for other slices. */
uint64_t gt_read_wait(const struct gt_read_slice *slice);

/* Takes the next extra data from a copy of a slice's `encoded`. False if there is no more. */
bool gt_read_next_extra(struct pb_message *rest, char key[GT_READ_MAX_TEXT],
                        char value[GT_READ_MAX_TEXT]);

/* Of a thread, of frames or of a counter. */
struct gt_read_track {
   uint64_t uuid;
   const char *name;
   uint32_t tid; /* of a thread */
   bool counts_bytes;
};

/* A host call, or a frame. */
struct gt_read_span {
   const struct gt_read_process *process;
   const struct gt_read_track *track;
   const char *name;
   uint64_t start, duration;

   /* Of a frame. An earlier gputap wrote only the number, and the others are then 0 and NULL. */
   uint64_t number;
   uint32_t swapchain;
   const char *present_mode;

   /* Of a call: the ids of the slices that it caused, and their `submission`; or 0. */
   uint64_t first_caused, last_caused;
   uint32_t submission;
};

/* A counter has this value until its next one. */
struct gt_read_counter {
   const struct gt_read_process *process;
   const struct gt_read_track *track;
   uint64_t time;
   int64_t value;
};

/* A moment with named fields, which the functions below read. */
struct gt_read_instant {
   const struct gt_read_process *process;
   const char *name;
   uint64_t time;
   struct pb_message encoded, packet;
};

bool gt_read_has(const struct gt_read_instant *instant, const char *key);

/* 0 and "" for a field that it lacks. The text is copied to `out`. */
uint64_t gt_read_number(const struct gt_read_instant *instant, const char *key);
const char *gt_read_text(const struct gt_read_instant *instant, const char *key,
                         char out[GT_READ_MAX_TEXT]);

struct gt_read_clock {
   uint64_t gpu;
   const char *device, *api, *driver, *method;
   uint64_t error_ns;
   struct gt_read_machine machine; /* each counts its own GPUs */
};

struct gt_read_loss {
   const char *reason, *text;
   uint64_t count;
};

/*
 * Any of these may be NULL. What they are given lasts only for the call, except for interned text:
 * the names of spans, queues and most slices stay where and as they are until the reading ends.
 */
struct gt_trace_visitor {
   /* Before its events. Returning false, after a message, fails. */
   bool (*packet)(void *data, struct pb_message packet);

   void (*process)(void *data, const struct gt_read_process *process);
   void (*slice)(void *data, const struct gt_read_slice *slice);
   void (*call)(void *data, const struct gt_read_span *call);
   void (*frame)(void *data, const struct gt_read_span *frame);
   void (*counter)(void *data, const struct gt_read_counter *counter);
   void (*clock)(void *data, const struct gt_read_clock *clock);
   void (*loss)(void *data, const struct gt_read_loss *loss);
   void (*note)(void *data, const char *text);

   /* Every instant, such as "gputap.flight", and also the clocks, losses and notes. */
   void (*instant)(void *data, const struct gt_read_instant *instant);
};

/* False, after a message, if the path cannot be read or is not a trace. */
bool gt_trace_read(const char *path, const struct gt_trace_visitor *visitor, void *data,
                   struct gt_packets_result *result);

/* The same, for an open input, which may have been gzipped. */
bool gt_trace_read_from(const struct input *input, const struct gt_trace_visitor *visitor,
                        void *data, struct gt_packets_result *result);

/* For a caller that finds the packets itself, as of a file that is still growing. */
struct trace_reader;

/* The path is for messages. It and the visitor must last. */
struct trace_reader *gt_trace_reader_create(const char *path,
                                            const struct gt_trace_visitor *visitor, void *data);
void gt_trace_reader_destroy(struct trace_reader *reader);

/* False after a message. */
bool gt_trace_reader_take(struct trace_reader *reader, struct pb_message bytes);

/* The same, as the visitor of a walk whose data is the reader. */
gt_packet_visitor gt_trace_reader_visit;

/* Destroys the reader. Takes whether the walk went well, and returns as gt_trace_read(). */
bool gt_trace_reader_conclude(struct trace_reader *reader, bool is_walked,
                              const struct gt_packets_result *result);

/* What some packets hold. A range that starts after its end is empty. */
struct gt_read_extent {
   uint64_t from, to;                  /* of the slices and calls that were visited */
   uint64_t first_caused, last_caused; /* of those calls */
   bool describes;                     /* something that later packets refer to */
};

/* Of the packets since it was last taken. */
struct gt_read_extent gt_trace_reader_take_extent(struct trace_reader *reader);

/* Whether a call or a frame has begun and not ended. */
bool gt_trace_reader_is_inside_span(const struct trace_reader *reader);
