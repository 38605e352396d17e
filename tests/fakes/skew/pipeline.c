/* SPDX-License-Identifier: MIT */

/*
 * The times of a GPU whose command processor runs ahead of its shaders.
 *
 * A dispatch takes 10 us a workgroup, and starts when the one before is done.
 * A top-of-pipe stamp is written when the processor reaches it, and any other
 * when all earlier work is done. A barrier holds the processor up at the next
 * dispatch, as on ANV; or with eager-barriers at once, as on RADV. With
 * hasty-stamps no stamp waits, as on no driver that is right.
 */
#include <time.h>

#include "skew.h"

#define PACKET_NS 100
#define GROUP_NS 10000
#define LONG_WAIT_NS 5000000

void
pipeline_run(struct pipeline *pipeline, const struct step *step)
{
   pipeline->processor += PACKET_NS;
   if (pipeline->shaders < pipeline->processor)
      pipeline->shaders = pipeline->processor;

   pipeline->has_barrier |= step->letter == 'b';
   if (pipeline->has_barrier && (step->letter == 'D' || has_option("eager-barriers"))) {
      pipeline->processor = pipeline->shaders;
      pipeline->has_barrier = false;
   }

   switch (step->letter) {
   case 'T':
      *step->queries = pipeline->processor;
      break;
   case 't':
      *step->queries = has_option("hasty-stamps") ? pipeline->processor : pipeline->shaders;
      break;
   case 'D':
      pipeline->shaders += (uint64_t)step->count * GROUP_NS;
      break;
   case 'w':
   case 'X':
      pipeline->processor = pipeline->shaders += LONG_WAIT_NS;
      break;
   case 'c':
      pipeline->processor = pipeline->shaders;
      for (uint32_t i = 0; i < step->count; i++)
         step->copy[i] = step->queries[i];
      break;
   }
}

void
pipeline_drain(const struct pipeline *pipeline)
{
   const struct timespec until = {(time_t)(pipeline->shaders / 1000000000),
                                  (long)(pipeline->shaders % 1000000000)};
   clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}
