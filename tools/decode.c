/* SPDX-License-Identifier: MIT */
#include "tool.h"

int
run_decode(int argc, char **argv)
{
   gt_message("this build reads no kind of command stream");
   return EXIT_UNUSABLE;
}
