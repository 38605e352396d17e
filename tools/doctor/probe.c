/* SPDX-License-Identifier: MIT */
#include "doctor/probe.h"

#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "layers.h"
#include "output/content.h"
#include "record/guardian.h"
#include "record/parts.h"
#include "tool.h"
#include "util/options.h"
#include "util/roll.h"

#define MAX_MESSAGE_LINES 20

void
say(const char *format, ...)
{
   va_list arguments;

   va_start(arguments, format);
   char *line = format_list(format, arguments);
   va_end(arguments);

   char *safe = text_for_terminal(line);
   puts(safe);
   free(safe);
   free(line);
}

void
paste_begin(const char *title)
{
   struct utsname system;

   uname(&system);
   say(PASTE_MARK);
   say("gputap " GT_VERSION " %s", title);
   say(PASTE_FACT "%s %s %s", "system", system.sysname, system.release, system.machine);
}

static FILE *
open_in_folder(const struct probe_result *probe, const char *name)
{
   char *path = format("%s/%s", probe->folder, name);
   FILE *file = fopen(path, "re");

   free(path);
   return file;
}

/* Its exit status, or -1. */
static int
spawn(const struct probe_result *probe, const struct probe_request *request)
{
   char *name = format("gputap-probe-%s", request->api),
        *messages = format("%s/messages", probe->folder);
   char *argv[] = {probe_path(name),
                   format("%u", request->device),
                   format("%s/device", probe->folder),
                   request->dispatches       ? format("dispatch")
                   : request->measures_truth ? format("truth")
                                             : NULL,
                   request->measures_truth ? format("%u", request->heavy_groups) : NULL,
                   NULL};
   posix_spawn_file_actions_t actions;
   pid_t child;
   int status;

   posix_spawn_file_actions_init(&actions);
   posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, messages, O_WRONLY | O_CREAT, 0600);
   posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

   /* If the GPU hangs, what was printed so far is all that the user has. */
   fflush(stdout);
   const bool exited = argv[0] &&
                       posix_spawn(&child, argv[0], &actions, NULL, argv, environ) == 0 &&
                       waitpid(child, &status, 0) == child && WIFEXITED(status);

   posix_spawn_file_actions_destroy(&actions);
   for (unsigned i = 0; i < ARRAY_SIZE(argv); i++)
      free(argv[i]);
   free(messages);
   free(name);
   return exited ? WEXITSTATUS(status) : -1;
}

static void
read_description(struct probe_result *probe)
{
   FILE *file = open_in_folder(probe, "device");
   char vendor[16];

   if (file && fscanf(file, "%15s %255[^\n] %255[^\n]", vendor, probe->name, probe->timestamps) > 0)
      probe->vendor = strtoul(vendor, NULL, 16);
   for (unsigned i = 0;
        file && i < TRUTH_FIGURES && fscanf(file, "%" SCNu64, &probe->truth[i]) == 1;)
      i++;
   if (file)
      fclose(file);
}

void
probe_run(struct probe_result *probe, const struct probe_request *request)
{
   const char *temporary = getenv("TMPDIR");

   *probe = (struct probe_result){
      .folder = format("%s/gputap-XXXXXX", temporary && *temporary ? temporary : P_tmpdir)};
   if (!mkdtemp(probe->folder)) {
      gt_message("cannot create %s: %m", probe->folder);
      exit(EXIT_UNUSABLE);
   }

   for (unsigned i = 0; i < GT_OPTION_COUNT; i++)
      unsetenv(gt_option_table[i].variable);
   unsetenv(GT_ROLL_VARIABLE);
   need_memory(setenv(GT_PARTS_VARIABLE, probe->folder, true) == 0 &&
               (!request->sqtt || setenv("GPUTAP_SQTT", request->sqtt, true) == 0));

   struct guardian *guardian = request->sqtt ? guardian_create(probe->folder) : NULL;
   need_memory(!request->is_bare || setenv("GPUTAP_DISABLE", "1", true) == 0);
   const int status = spawn(probe, request);
   unsetenv("GPUTAP_DISABLE");
   guardian_destroy(guardian);

   read_description(probe);
   probe->outcome = status == PROBE_NO_DEVICE ? PROBE_OUTCOME_NO_DEVICE
                    : status != EXIT_SUCCESS  ? PROBE_OUTCOME_FAILED
                    : parts_exist(probe->folder) && summary_init(&probe->summary, probe->folder)
                       ? PROBE_OUTCOME_TRACED
                       : PROBE_OUTCOME_UNTRACED;
}

void
probe_finish(struct probe_result *probe)
{
   if (probe->outcome == PROBE_OUTCOME_TRACED)
      summary_finish(&probe->summary);
   parts_remove(probe->folder, NULL);
   free(probe->folder);
}

const char *
probe_refusal(const struct probe_result *probe)
{
   if (probe->outcome != PROBE_OUTCOME_TRACED)
      return "the test program failed, or was not traced";

   gt_array_foreach(row, &probe->summary.notes.rows) {
      const char *note = ((const struct row_key *)*row)->name;

      if (strncmp(note, GT_NO_CAPTURE, strlen(GT_NO_CAPTURE)) == 0)
         return note + strlen(GT_NO_CAPTURE);
   }
   return NULL;
}

void
probe_print_messages(const struct probe_result *probe)
{
   FILE *file = open_in_folder(probe, "messages");
   char line[512];

   for (unsigned i = 0; file && i < MAX_MESSAGE_LINES && fgets(line, sizeof(line), file); i++)
      say("      %.*s", (int)strcspn(line, "\n"), line);
   if (file)
      fclose(file);
}
