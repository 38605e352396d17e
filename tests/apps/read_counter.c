/* SPDX-License-Identifier: MIT */

/* Prints what the product's clock readers make of a render node, with the time around the read. */
#include <inttypes.h>

#include "check.h"
#include "clock/host.h"
#include "clock/reader.h"

int
main(int argc, char **argv)
{
   struct gt_counter counter;
   uint64_t ticks;

   EXPECT(argc == 2);
   if (!gt_counter_init(&counter, argv[1])) {
      puts("none");
      return 0;
   }

   const uint64_t before = gt_now();
   EXPECT(gt_counter_read(&counter, &ticks));
   printf("%s,%" PRIu64 ",%u,%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n", counter.reader->name,
          counter.hz, counter.bits, ticks, before, gt_now());
   gt_counter_finish(&counter);
   return 0;
}
