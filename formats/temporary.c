/* SPDX-License-Identifier: MIT */
#include "formats/temporary.h"

#include <fcntl.h>
#include <unistd.h>

#include "formats/need.h"

static char *
name_template(void)
{
   const char *folder = getenv("TMPDIR");
   char *name;

   need_memory(asprintf(&name, "%s/gputap-XXXXXX", folder && *folder ? folder : P_tmpdir) >= 0);
   return name;
}

FILE *
temporary_file(void)
{
   char *name = name_template();
   const int fd = mkostemp(name, O_CLOEXEC);

   if (fd >= 0)
      unlink(name);
   free(name);
   return fd >= 0 ? fdopen(fd, "w+") : NULL;
}

char *
temporary_folder(void)
{
   char *name = name_template();

   if (mkdtemp(name))
      return name;
   free(name);
   return NULL;
}
