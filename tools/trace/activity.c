/* SPDX-License-Identifier: MIT */
#include "trace/activity.h"

#include <string.h>

#include "trace/schema.h"
#include "util/macros.h"

enum call_role
role_of_call(const char *name)
{
   static const struct {
      const char *part;
      enum call_role role;
   } parts[] = {
      {"vkCreate", CALL_COMPILES},
      {"Program", CALL_COMPILES},
      {"clEnqueueWaitForEvents", CALL_SUBMITS},
      {"WaitForPresent", CALL_AWAITS_DISPLAY},
      {"WaitIdle", CALL_DRAINS},
      {"Wait", CALL_AWAITS_GPU},
      {"Finish", CALL_DRAINS},
      {"vkAcquire", CALL_ACQUIRES},
      {"Present", CALL_PRESENTS},
      {"QueryPoolResults", CALL_AWAITS_GPU},
      {GT_CALL_POLLING, CALL_AWAITS_GPU},
      {"clEnqueueRead", CALL_MOVES_DATA},
      {"clEnqueueWrite", CALL_MOVES_DATA},
      {"clEnqueueMap", CALL_MOVES_DATA},
      {"clEnqueueSVMMap", CALL_MOVES_DATA},
      {"clEnqueueSVMMemcpy", CALL_MOVES_DATA},
      {"clEnqueueMemcpyINTEL", CALL_MOVES_DATA},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(parts); i++) {
      if (strstr(name, parts[i].part))
         return parts[i].role;
   }
   return CALL_SUBMITS;
}

enum activity
activity_of_call(const char *name)
{
   const enum call_role role = role_of_call(name);

   return role == CALL_COMPILES  ? ACTIVITY_COMPILING
          : role == CALL_SUBMITS ? ACTIVITY_SUBMITTING
                                 : ACTIVITY_WAITING;
}

const char *
activity_name(enum activity activity)
{
   static const char *const names[ACTIVITY_COUNT] = {"compiling", "submitting", "waiting"};
   return names[activity];
}
