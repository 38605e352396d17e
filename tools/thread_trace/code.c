/* SPDX-License-Identifier: MIT */

/* The code objects that a capture has in other files. */
#include <errno.h>
#include <unistd.h>

#include "formats/isa/disassembler.h"
#include "formats/rgp/files.h"
#include "symbols/symbols.h"
#include "thread_trace/thread_trace.h"
#include "tool.h"

/* FILE or FILE@ADDRESS. A file's own name can have an @ in it. */
static bool
add_argument(struct tt_capture *capture, const char *text)
{
   const char *at = strrchr(text, '@');

   if (!at || access(text, F_OK) == 0)
      return tt_add_code_file(capture, text, NULL);

   char *end;
   errno = 0;
   const uint64_t base = strtoull(at + 1, &end, 0);
   if (errno || end == at + 1 || *end || at[1] == '-') {
      gt_message("--code %s: there is no such file, and it does not end in an address such as "
                 "@0x7f0012340000",
                 text);
      return false;
   }

   char *path = format("%.*s", (int)(at - text), text);
   const bool is_added = tt_add_code_file(capture, path, &base);
   free(path);
   return is_added;
}

/* HIP's kernels are C++ functions. */
static void
demangle_functions(struct tt_code_object *object)
{
   gt_array_foreach(function, &object->functions) {
      if (strncmp(function->name, "_Z", 2) == 0) {
         char *name = readable_name(function->name);

         free(function->name);
         function->name = name;
      }
   }
}

/* rocprofv3 also saves the code for a machine's other GPUs, which is no mistake. */
static void
check_generation(struct thread_trace *trace, struct tt_code_file *file)
{
   const struct tt_generation *generation = tt_analysis_generation(&trace->analysis);
   const struct isa_target *target = isa_target_of_machine(file->object.machine);

   if (!generation || !target || !file->object.text.size ||
       target->generation == generation->number)
      return;

   if (file->is_given)
      tt_capture_note(&trace->analysis.capture, TT_RULE_LIMIT, (struct tt_site){0},
                      "the code object %s is for GFX%u, and the trace is of %s", file->path,
                      target->generation, generation->name);
   file->object.text.size = file->object.extent = 0;
}

bool
add_code_files(struct thread_trace *trace)
{
   struct tt_capture *capture = &trace->analysis.capture;

   for (unsigned i = 0; i < MAX_CODE_FILES && trace->options->code[i]; i++) {
      if (!add_argument(capture, trace->options->code[i]))
         return false;
   }
   gt_array_foreach(file, &capture->code_files) {
      check_generation(trace, file);
      demangle_functions(&file->object);
   }
   return true;
}
