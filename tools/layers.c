/* SPDX-License-Identifier: MIT */
#include "layers.h"

#include <dirent.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "build_options.h"
#include "tool.h"

#define VULKAN_LAYER "VK_LAYER_GPUTAP_trace"
#define MANIFESTS "/vulkan/implicit_layer.d"
#define MANIFEST MANIFESTS "/VkLayer_gputap.json"
#define OPENCL_LAYER "/libgputap_cl.so"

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

/* Takes the result of locate(). */
static bool
is_usable(const char *folder, const char *api)
{
   if (!folder)
      gt_message("the %s layer is not where this command was built or installed; reinstall it",
                 api);
   else if (strchr(folder, ':'))
      gt_message("the loaders cannot use a path with a colon in it: %s", folder);
   return folder && !strchr(folder, ':');
}

/*
 * The variable replaces every other place, even when it is empty. It gets our
 * manifests, one for each width, and not their folder, whose other layers it is there to keep out.
 */
static void
extend_implicit_layer_path(const char *data)
{
   char *folder = format("%s" MANIFESTS, data);
   DIR *listing = getenv("VK_IMPLICIT_LAYER_PATH") ? opendir(folder) : NULL;

   for (const struct dirent *entry; listing && (entry = readdir(listing));) {
      char *path = format("%s/%s", folder, entry->d_name);
      if (fnmatch("VkLayer_gputap*.json", entry->d_name, 0) == 0)
         prepend("VK_IMPLICIT_LAYER_PATH", path, ':', NULL);
      free(path);
   }
   if (listing)
      closedir(listing);
   free(folder);
}

static bool
enable_vulkan(void)
{
   char *data = locate("../json", GT_BIN_TO_DATA, MANIFEST);
   const bool usable = is_usable(data, "Vulkan");

   if (usable) {
      /* Debian 12's loader looks for implicit layers nowhere else that we can name. */
      prepend("XDG_DATA_DIRS", data, ':', "/usr/local/share:/usr/share");
      extend_implicit_layer_path(data);
      need_memory(setenv("GPUTAP", "1", true) == 0);

      /* Only where needed: Debian 12's loader then sorts us among the explicit layers. */
      if (getenv("VK_LOADER_LAYERS_DISABLE"))
         prepend("VK_LOADER_LAYERS_ENABLE", VULKAN_LAYER, ',', NULL);
   }
   free(data);
   return usable;
}

static bool
enable_opencl(void)
{
   /* With the 32-bit layer installed, ld.so picks each process's own. See cl_ext/meson.build. */
   char *links = locate(".", GT_BIN_TO_PROBES, "/i686" OPENCL_LAYER);
   char *libraries = locate("../cl_ext", GT_BIN_TO_LIB, OPENCL_LAYER);
   const bool usable = is_usable(libraries, "OpenCL");

   if (usable) {
      char *layer =
         links ? format("%s/$PLATFORM" OPENCL_LAYER, links) : format("%s" OPENCL_LAYER, libraries);

      /* First, because ocl-icd cuts the list in place and children inherit only its head. */
      prepend("OPENCL_LAYERS", layer, ':', NULL);
      free(layer);
   }
   free(libraries);
   free(links);
   return usable;
}

bool
layers_enable(void)
{
   if (!GT_WITH_LAYERS) {
      gt_message("this build has no Vulkan or OpenCL support, so it only reads files");
      return false;
   }
   if (!GT_WITH_VULKAN)
      gt_message("this build has no Vulkan support, so only OpenCL is traced");
   if (!GT_WITH_OPENCL)
      gt_message("this build has no OpenCL support, so only Vulkan is traced");

   return (!GT_WITH_VULKAN || enable_vulkan()) && (!GT_WITH_OPENCL || enable_opencl());
}

char *
probe_path(const char *name)
{
   char *file = format("/%s", name), *folder = locate("doctor/probes", GT_BIN_TO_PROBES, file);
   char *path = folder ? format("%s%s", folder, file) : NULL;

   free(file);
   free(folder);
   return path;
}
