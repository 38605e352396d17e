/* SPDX-License-Identifier: MIT */

/*
 * What the writer and the reader agree on: the Perfetto fields that a trace
 * uses (protos/perfetto/trace, v58) and the names that users' SQL relies on.
 * docs/trace-format.md describes the result.
 */
#pragma once

enum gt_stage {
   GT_STAGE_COMMAND_BUFFER,
   GT_STAGE_LABEL,
   GT_STAGE_PASS,
   GT_STAGE_DRAW,
   GT_STAGE_DISPATCH,
   GT_STAGE_KERNEL,
   GT_STAGE_TRANSFER,
   GT_STAGE_OTHER,
   GT_STAGE_COUNT,
};

static inline const char *
gt_stage_name(enum gt_stage stage)
{
   static const char *const names[GT_STAGE_COUNT] = {
      "command buffer", "label", "pass", "draw", "dispatch", "kernel", "transfer", "other",
   };
   return names[stage];
}

/* What a piece of work on a stalled queue is doing. */
enum gt_flight_state {
   GT_FLIGHT_FINISHED, /* but its batch has not */
   GT_FLIGHT_RUNNING,
   GT_FLIGHT_CANDIDATE, /* it may be what is running */
   GT_FLIGHT_QUEUED,
   GT_FLIGHT_STATE_COUNT,
};

static inline const char *
gt_flight_state_name(enum gt_flight_state state)
{
   static const char *const names[GT_FLIGHT_STATE_COUNT] = {
      "finished",
      "running",
      "candidate",
      "queued",
   };
   return names[state];
}

/* The other values of a flight event's `state`: a new list begins, it still holds, it is over. */
#define GT_FLIGHT_STALLED "stalled"
#define GT_FLIGHT_STILL "still"
#define GT_FLIGHT_MOVING "moving"

/* Track events about the recording itself. */
#define GT_EVENT_CLOCK "gputap.clock"
#define GT_EVENT_CPU "gputap.cpu"
#define GT_EVENT_ALLOCATIONS "gputap.allocations"
#define GT_EVENT_FLIGHT "gputap.flight"
#define GT_EVENT_LOSS "gputap.loss"
#define GT_EVENT_MACHINE "gputap.machine"
#define GT_EVENT_MODULE "gputap.module"
#define GT_EVENT_SHADER "gputap.shader"
#define GT_EVENT_STACK "gputap.stack"
#define GT_EVENT_NOTE "gputap.note"
#define GT_EVENT_FRAME "frame"
#define GT_TRACK_FRAMES "frames"

/* The call that stands for a run of idle ones. */
#define GT_CALL_POLLING "polling"

/* Extra data of a GPU slice. */
#define GT_EXTRA_APPROXIMATE "approximate"
#define GT_EXTRA_UNFINISHED "unfinished"
#define GT_EXTRA_UNTIMED "untimed"
#define GT_EXTRA_BYTES "bytes"
#define GT_EXTRA_WAIT "wait_ns"
#define GT_EXTRA_STACK "stack"
#define GT_EXTRA_CALLER "caller"
#define GT_EXTRA_INVOCATIONS "invocations"
#define GT_EXTRA_VERTICES "vertex_invocations"
#define GT_EXTRA_FRAGMENTS "fragment_invocations"

/* The reason for a loss that the program could avoid, by using another queue. */
#define GT_REASON_NO_TIMESTAMPS "no-timestamps"

#define GT_REASON_DEVICE_LOST "device-lost"

/* The slice that stands for a thread trace, and its extra data. */
#define GT_THREAD_TRACE_SLICE "thread trace"
#define GT_EXTRA_FILE "file"
#define GT_EXTRA_PSTATE "pstate"

/* How a note begins that says why there is none. */
#define GT_NO_CAPTURE "no thread trace: "

/* How a note begins that gives what the driver knows of a lost device. */
#define GT_DEVICE_FAULT "device fault: "

/* How the method of a clock begins that has given no times. */
#define GT_NO_CLOCK "none: "

/* A part is this and the number of its process, counted from 0. */
#define GT_PART_PREFIX "part-"

/* Among the parts, if a process could not write all of its own. */
#define GT_INCOMPLETE_MARK "incomplete"

enum gt_api {
   GT_API_VULKAN = 2,
   GT_API_OPENCL = 3,
};

enum {
   PB_TRACE_PACKET = 1,

   PB_PACKET_CLOCK_SNAPSHOT = 6,
   PB_PACKET_TIMESTAMP = 8,
   PB_PACKET_SEQUENCE = 10,
   PB_PACKET_TRACK_EVENT = 11,
   PB_PACKET_INTERNED = 12,
   PB_PACKET_FLAGS = 13,
   PB_PACKET_COMPRESSED = 50,
   PB_PACKET_RENDER_STAGE = 53,
   PB_PACKET_DEFAULTS = 59,
   PB_PACKET_TRACK = 60,
   PB_PACKET_FIRST = 87,
   PB_PACKET_GPU_INFO = 128,

   PB_SNAPSHOT_CLOCK = 1,
   PB_SNAPSHOT_PRIMARY = 2,
   PB_CLOCK_ID = 1,
   PB_CLOCK_TIME = 2,

   PB_DEFAULTS_TRACK_EVENT = 11,
   PB_DEFAULTS_CLOCK = 58,

   PB_GPU_INFO_GPU = 1,
   PB_GPU_NAME = 1,

   PB_INTERNED_EVENT_NAME = 2,
   PB_INTERNED_CONTEXT = 23,
   PB_INTERNED_SPECIFICATION = 24,
   PB_INTERNED_KERNEL = 1000,
   PB_ENTRY_ID = 1,
   PB_ENTRY_NAME = 2,
   PB_SPECIFICATION_CATEGORY = 4,
   PB_CONTEXT_PID = 2,
   PB_CONTEXT_API = 3,

   PB_TRACK_UUID = 1,
   PB_TRACK_NAME = 2,
   PB_TRACK_PROCESS = 3,
   PB_TRACK_THREAD = 4,
   PB_TRACK_PARENT = 5,
   PB_TRACK_COUNTER = 8,
   PB_PROCESS_PID = 1,
   PB_PROCESS_NAME = 6,
   PB_THREAD_PID = 1,
   PB_THREAD_TID = 2,
   PB_THREAD_NAME = 5,
   PB_COUNTER_UNIT = 3,

   PB_EVENT_ANNOTATION = 4,
   PB_EVENT_TYPE = 9,
   PB_EVENT_NAME_ID = 10,
   PB_EVENT_TRACK = 11,
   PB_EVENT_VALUE = 30,
   PB_EVENT_CORRELATION = 3000,
   PB_CORRELATION_SUBMITTED = 1,
   PB_CORRELATION_WAITED = 2,
   PB_ANNOTATION_UINT = 3,
   PB_ANNOTATION_STRING = 6,
   PB_ANNOTATION_NAME = 10,

   PB_STAGE_EVENT_ID = 1,
   PB_STAGE_DURATION = 2,
   PB_STAGE_CONTEXT = 5,
   PB_STAGE_EXTRA = 6,
   PB_STAGE_SUBMISSION = 10,
   PB_STAGE_GPU = 11,
   PB_STAGE_QUEUE = 13,
   PB_STAGE_STAGE = 14,
   PB_STAGE_NAME = 17,
   PB_STAGE_WAITED = 18,
   PB_STAGE_KERNEL = 19,
   PB_STAGE_NAME_ID = 20,
   PB_STAGE_LAUNCH = 21,
   PB_EXTRA_NAME = 1,
   PB_EXTRA_VALUE = 2,
   PB_LAUNCH_GRID = 1,
   PB_LAUNCH_WORKGROUP = 2,
};

/* Values of the fields above. */
enum {
   PB_FLAG_STARTS_STATE = 1,
   PB_FLAG_USES_STATE = 2,

   PB_CLOCK_REALTIME = 1,
   PB_CLOCK_MONOTONIC = 3,
   PB_CLOCK_BOOTTIME = 6,

   PB_TYPE_BEGIN = 1,
   PB_TYPE_END = 2,
   PB_TYPE_INSTANT = 3,
   PB_TYPE_COUNTER = 4,

   PB_CATEGORY_GRAPHICS = 1,
   PB_CATEGORY_COMPUTE = 2,

   PB_UNIT_BYTES = 3,
};

enum pb_wire_type {
   PB_WIRE_VARINT = 0,
   PB_WIRE_FIXED64 = 1,
   PB_WIRE_BYTES = 2,
   PB_WIRE_FIXED32 = 5,
};
