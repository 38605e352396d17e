/* SPDX-License-Identifier: MIT */

/*
 * A layer cannot even pass calls on without a table for the instance and one
 * for the device. So one of each is kept in reserve, and the program's
 * creation does not fail for our lack of memory. Thread safe.
 */
#pragma once

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct spare {
   void *object;
   size_t size;
   atomic_bool is_taken;
};

#define SPARE(variable)                                                                            \
   {                                                                                               \
      &(variable), sizeof(variable)                                                                \
   }

/* Zeroed. NULL only if memory is short and the spare is in use too. */
static inline void *
spare_allocate(struct spare *spare)
{
   void *object = calloc(1, spare->size);
   if (object || atomic_exchange(&spare->is_taken, true))
      return object;
   return memset(spare->object, 0, spare->size);
}

static inline void
spare_free(struct spare *spare, void *object)
{
   if (object == spare->object)
      spare->is_taken = false;
   else
      free(object);
}
