/* SPDX-License-Identifier: MIT */
#include "record/strays.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/descendants.h"
#include "tool.h"
#include "util/roll.h"

static FILE *
open_about(pid_t pid, const char *name)
{
   char *path = format("/proc/%d/%s", pid, name);
   FILE *file = fopen(path, "re");

   free(path);
   return file;
}

/* The first item that holds `part`, allocated; "" if none does; NULL if the file is unreadable. */
static char *
find_item(pid_t pid, const char *name, int separator, const char *part)
{
   FILE *file = open_about(pid, name);
   char *item = NULL;
   size_t room = 0;
   bool is_found = false;

   if (!file)
      return NULL;
   while (!is_found && getdelim(&item, &room, separator, file) > 0)
      is_found = strstr(item, part);
   fclose(file);

   if (is_found)
      return item;
   free(item);
   return format("%s", "");
}

static bool
has_mapped(pid_t pid, const char *library)
{
   char *line = find_item(pid, "maps", '\n', library);
   const bool is_found = line && *line;

   free(line);
   return is_found;
}

static bool
stat_about(pid_t pid, const char *name, const char *rest, struct stat *status)
{
   char *path = format("/proc/%d/%s%s", pid, name, rest);
   const bool exists = stat(path, status) == 0;

   free(path);
   return exists;
}

static bool
is_hidden_from(pid_t pid, const char *path)
{
   struct stat status;
   return !stat_about(pid, "root", path, &status) && stat_about(pid, "root", "/", &status);
}

static bool
is_out_of_reach(const struct strays *strays, pid_t pid)
{
   struct stat ours, theirs, process;

   return stat_about(getpid(), "ns/net", "", &ours) && stat_about(pid, "ns/net", "", &theirs) &&
          ours.st_ino != theirs.st_ino && stat_about(pid, "", "", &process) &&
          (process.st_uid != geteuid() || is_hidden_from(pid, strays->folder));
}

/* Until a child of ours calls exec, /proc shows the variables with which we were started. */
static bool
runs_our_program(pid_t pid)
{
   struct stat ours, theirs;

   return stat_about(getpid(), "exe", "", &ours) && stat_about(pid, "exe", "", &theirs) &&
          ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

/* Why it could not enrol if it tried; or NULL. */
static const char *
obstacle_of(const struct strays *strays, pid_t pid)
{
   /* Both are empty for a moment during exec, and once the process has died. */
   char *command = find_item(pid, "cmdline", '\0', "");
   char *variable = find_item(pid, "environ", '\0', GT_ROLL_VARIABLE "=");
   const bool is_settled = command && *command && variable;
   const bool is_cleared = is_settled && !*variable,
              is_ours = is_settled && !strcmp(variable, strays->variable);

   free(command);
   free(variable);

   /* A program that sets its title may have overwritten what /proc shows. */
   if (is_cleared && has_mapped(pid, "/libc") && !has_mapped(pid, "/libgputap.so"))
      return "without gputap's variables, as under 'env -i' or sudo";
   if (is_ours && *strays->layer == '/' && is_hidden_from(pid, strays->layer))
      return "in a sandbox that hides gputap's libraries";
   if (is_ours && is_out_of_reach(strays, pid))
      return "in a sandbox with neither record's network namespace nor its folder";
   return NULL;
}

static void
examine(void *data, pid_t pid)
{
   struct strays *strays = data;

   if (gt_map_get(&strays->excluded, pid) || runs_our_program(pid))
      return;

   /* Twice, because it may have called exec in between. */
   const char *cause = obstacle_of(strays, pid);
   const bool has_api =
      cause && (has_mapped(pid, "/libvulkan.so") || has_mapped(pid, "/libOpenCL.so"));
   if (!cause || cause != obstacle_of(strays, pid))
      return;

   char *name = has_api ? find_item(pid, "comm", '\n', "") : NULL;
   strays->any_cause = cause;
   if (name) {
      name[strcspn(name, "\n")] = '\0';
      strays_exclude(strays, pid);
      need_memory(gt_array_push(&strays->list, (struct stray){pid, cause, name}));
   }
}

void
strays_look(struct strays *strays)
{
   descendants_visit(getpid(), examine, strays);
}

void
strays_exclude(struct strays *strays, pid_t pid)
{
   need_memory(!pid || gt_map_put(&strays->excluded, pid, strays));
   gt_array_foreach(stray, &strays->list) {
      if (stray->pid == pid)
         stray->cause = NULL;
   }
}

void
strays_report(const struct strays *strays, struct gaps *gaps)
{
   gaps->hint = strays->any_cause;
   gt_array_foreach(stray, &strays->list) {
      if (stray->cause)
         gaps_add(gaps, GAP_UNTRACED, 1, "process %s, which loaded Vulkan or OpenCL %s",
                  stray->name, stray->cause);
   }
}

void
strays_init(struct strays *strays, const char *folder)
{
   const char *layers = getenv("OPENCL_LAYERS");

   strays->folder = folder;
   strays->variable = format(GT_ROLL_VARIABLE "=%s", getenv(GT_ROLL_VARIABLE));

   /* Its folder: the rest of the path may be for the dynamic linker to fill in. */
   strays->layer = format("%.*s", layers ? (int)strcspn(layers, ":$") : 0, layers ? layers : "");
}

void
strays_finish(struct strays *strays)
{
   gt_array_foreach(stray, &strays->list)
      free(stray->name);
   gt_array_finish(&strays->list);
   gt_map_finish(&strays->excluded, NULL);
   free(strays->variable);
   free(strays->layer);
}
