/* SPDX-License-Identifier: MIT */

/*
 * Preloaded in the ASan build. The loaders unload a driver with its last
 * instance. LeakSanitizer would then take all that the driver's globals hold
 * for leaks, and could not tell which library had allocated them.
 */
#include <dlfcn.h>

int
dlclose(void *library)
{
   return 0;
}
