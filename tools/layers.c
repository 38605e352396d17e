/* SPDX-License-Identifier: MIT */
#include "layers.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tool.h"

#define VULKAN_LAYER "VK_LAYER_GPUTAP_trace"
#define MANIFEST "/vulkan/implicit_layer.d/VkLayer_gputap.json"

/* The folder that holds `file`: the first of two places, both relative to the command. */
static char *
locate(const char *in_build_tree, const char *installed, const char *file)
{
   const char *const places[] = {in_build_tree, installed};
   char *self = realpath("/proc/self/exe", NULL), *found = NULL;
   const char *home = self ? dirname(self) : NULL;

   for (unsigned i = 0; home && !found && i < ARRAY_SIZE(places); i++) {
      char *folder = format("%s/%s", home, places[i]), *path = format("%s%s", folder, file);
      if (access(path, R_OK) == 0)
         found = realpath(folder, NULL);
      free(folder);
      free(path);
   }
   free(self);
   return found;
}

static void
prepend(const char *variable, const char *item, char separator, const char *when_unset)
{
   const char *old = getenv(variable);
   if (!old || !*old)
      old = when_unset;

   char *list = old ? format("%s%c%s", item, separator, old) : format("%s", item);
   need_memory(setenv(variable, list, true) == 0);
   free(list);
}

bool
layers_enable(void)
{
   char *data = locate("../json", GT_BIN_TO_DATA, MANIFEST);
   char *libraries = locate("../cl_ext", GT_BIN_TO_LIB, "/libgputap_cl.so");
   const bool usable = data && libraries && !strchr(data, ':') && !strchr(libraries, ':');

   if (usable) {
      char *opencl_layer = format("%s/libgputap_cl.so", libraries);

      /* Debian 12's loader looks for implicit layers nowhere else that we can name. */
      prepend("XDG_DATA_DIRS", data, ':', "/usr/local/share:/usr/share");
      need_memory(setenv("GPUTAP", "1", true) == 0);

      /* Only where needed: Debian 12's loader then sorts us among the explicit layers. */
      if (getenv("VK_LOADER_LAYERS_DISABLE"))
         prepend("VK_LOADER_LAYERS_ENABLE", VULKAN_LAYER, ',', NULL);

      /* First, because ocl-icd cuts the list in place and children inherit only its head. */
      prepend("OPENCL_LAYERS", opencl_layer, ':', NULL);
      free(opencl_layer);
   } else if (data && libraries) {
      gt_message("the loaders cannot use a path with a colon in it: %s", libraries);
   } else {
      gt_message("the layers are not where this command was built or installed; reinstall it");
   }

   free(data);
   free(libraries);
   return usable;
}

char *
probe_path(const char *name)
{
   char *file = format("/%s", name), *folder = locate(".", GT_BIN_TO_PROBES, file);
   char *path = folder ? format("%s%s", folder, file) : NULL;

   free(file);
   free(folder);
   return path;
}
