/* SPDX-License-Identifier: MIT */

/* RGP's markers: runs of dwords that a driver writes to two user-data registers, unframed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TT_MAX_LABEL_BYTES 1024

enum tt_marker_type {
   TT_MARKER_EVENT = 0,
   TT_MARKER_BUFFER_START = 1,
   TT_MARKER_BUFFER_END = 2,
   TT_MARKER_BARRIER_START = 3,
   TT_MARKER_BARRIER_END = 4,
   TT_MARKER_USER = 5,
   TT_MARKER_TRANSITION = 9,
   TT_MARKER_BIND = 12,
};

enum tt_user_marker {
   TT_USER_TRIGGER,
   TT_USER_POP,
   TT_USER_PUSH,
   TT_USER_OBJECT_NAME
};

/* One pipe's marker, as it arrives. All zeroes awaits the first dword. */
struct tt_marker {
   enum tt_marker_type type;
   uint32_t count, length; /* in dwords */
   uint32_t dwords[2 + TT_MAX_LABEL_BYTES / 4];
};

enum tt_marker_state {
   TT_MARKER_PARTIAL,
   TT_MARKER_COMPLETE,
   TT_MARKER_BROKEN
};

/* A complete marker stays readable until the next call. */
enum tt_marker_state tt_marker_feed(struct tt_marker *marker, uint32_t dword,
                                    bool is_second_register);

/* A user marker's text, allocated. */
char *tt_marker_text(const struct tt_marker *marker);

enum tt_event_kind {
   TT_EVENT_NONE,
   TT_EVENT_DRAW,
   TT_EVENT_DISPATCH,
   TT_EVENT_TRANSFER,
   TT_EVENT_OTHER, /* work that a driver does for its own ends */
   TT_EVENT_BARRIER,
   TT_EVENT_LABEL,
   TT_EVENT_BUFFER, /* a command buffer */
};

struct tt_call {
   const char *name;
   enum tt_event_kind kind;
};

/* The API call that an event marker names. */
struct tt_call tt_call_find(uint32_t number, bool has_grid);
