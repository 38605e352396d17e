/* SPDX-License-Identifier: MIT */

/* What a host call that takes long is doing. */
#pragma once

enum call_role {
   CALL_COMPILES,
   CALL_SUBMITS,
   CALL_MOVES_DATA, /* an OpenCL read, write or map, which is long only when it blocks */
   CALL_AWAITS_GPU,
   CALL_DRAINS, /* awaits all that was submitted */
   CALL_AWAITS_DISPLAY,
   CALL_ACQUIRES,
   CALL_PRESENTS,
};

enum call_role role_of_call(const char *name);

/* The same, as coarsely as users are told. */
enum activity {
   ACTIVITY_COMPILING,
   ACTIVITY_SUBMITTING,
   ACTIVITY_WAITING,
   ACTIVITY_COUNT,
};

enum activity activity_of_call(const char *name);
const char *activity_name(enum activity activity);
