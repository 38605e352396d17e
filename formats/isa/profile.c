/* SPDX-License-Identifier: MIT */
#include "formats/isa/profile.h"

#include "formats/isa/walk.h"

/* ROCm loads a linked code object at a page. A driver puts a shader wherever an entry can be. */
#define PAGE_BYTES 4096
#define ENTRY_ALIGNMENT 256

#define MAX_CANDIDATES 16

/* The places that an entry may be in. More than MAX_CANDIDATES are only counted. */
struct candidates {
   uint64_t entry;
   uint32_t event, count;
   struct tt_loaded items[MAX_CANDIDATES];
};

struct pass {
   struct isa_profile *profile;
   const struct tt_engine *engine;
   const bool *is_selected;
   struct isa_walker walker;

   struct candidates candidates; /* of the last wave */
   struct isa_cursor cursors[TT_TRACED_SLOTS], saved;
};

/* Finding a wave's code */

static void
add_candidate(struct candidates *candidates, struct tt_loaded loaded)
{
   if (candidates->count < MAX_CANDIDATES)
      candidates->items[candidates->count] = loaded;
   candidates->count++;
}

/* A file with no address may hold the entry wherever the low bits agree. */
static void
add_kernels(struct candidates *candidates, const struct tt_code_object *object,
            const struct tt_module *module)
{
   const uint64_t alignment = object->is_linked ? PAGE_BYTES : ENTRY_ALIGNMENT;

   gt_array_foreach(function, &object->functions) {
      const uint64_t base = candidates->entry - function->offset;
      const bool is_alias =
         function != object->functions.items && function[-1].offset == function->offset;

      if (!is_alias && (module && object->is_linked ? base == module->base : base % alignment == 0))
         add_candidate(candidates, (struct tt_loaded){object, base});
   }
}

static void
find_candidates(struct pass *pass, const struct tt_run *run)
{
   struct tt_capture *capture = pass->walker.capture;
   struct candidates *candidates = &pass->candidates;

   if (candidates->entry == run->entry && candidates->event == run->event)
      return;
   *candidates = (struct candidates){run->entry, run->event};

   const struct tt_module *module = tt_find_module(&pass->engine->stream, run->entry, run->event);
   struct tt_loaded loaded = tt_find_loaded(capture, run->entry);
   if (!loaded.object && module)
      loaded = (struct tt_loaded){tt_find_file(capture, module->id), module->base};
   if (loaded.object) {
      add_candidate(candidates, loaded);
      return;
   }

   gt_array_foreach(file, &capture->code_files) {
      if (file->is_given && !file->has_base && !(module && file->id))
         add_kernels(candidates, &file->object, module);
   }
}

/* Returns ISA_WALKED if it has found the one place that the wave can be in. */
static enum isa_outcome
choose_code(struct pass *pass, const struct tt_run *run, struct tt_loaded *chosen)
{
   const struct candidates *candidates = &pass->candidates;
   unsigned fitting = 0;

   find_candidates(pass, run);
   if (candidates->count > MAX_CANDIDATES)
      return ISA_AMBIGUOUS;

   *chosen = candidates->items[0];
   if (candidates->count <= 1) {
      return candidates->count &&
                   isa_find_shader(pass->walker.program, chosen->object, run->entry - chosen->base)
                ? ISA_WALKED
                : ISA_NO_CODE;
   }

   for (const struct tt_loaded *one = candidates->items;
        one < candidates->items + candidates->count; one++) {
      pass->saved.base = one->base;
      if (isa_walk(&pass->walker, &pass->saved, one->object, run, ISA_TRY, &(struct tt_taken){0})) {
         *chosen = *one;
         fitting++;
      }
   }
   return fitting == 1 ? ISA_WALKED : fitting ? ISA_AMBIGUOUS : ISA_MISFIT;
}

/* Following waves */

static bool
is_selected(const struct pass *pass, const struct tt_run *run)
{
   return !pass->is_selected || (run->event < pass->engine->event_count &&
                                 pass->is_selected[pass->engine->event_numbers[run->event]]);
}

static enum isa_outcome
walk_run(struct pass *pass, const struct tt_run *run, struct tt_taken *taken)
{
   struct isa_cursor *cursor = &pass->cursors[run->slot];
   struct tt_loaded code = {0};

   if (run->is_first) {
      const enum isa_outcome outcome =
         run->is_compute ? choose_code(pass, run, &code) : ISA_GRAPHICS;
      if (outcome != ISA_WALKED)
         return outcome;
      cursor->base = pass->saved.base = code.base;
   } else {
      pass->saved = *cursor;
   }

   if (isa_walk(&pass->walker, cursor, code.object, run, ISA_ADD, taken))
      return run->state == TT_RUN_CUT ? ISA_CUT : ISA_WALKED;

   /* Nothing says at which step the wave really left the code. */
   isa_walk(&pass->walker, &pass->saved, code.object, run, ISA_UNDO, taken);
   return ISA_MISFIT;
}

static bool
follow(void *data, const struct tt_run *run, struct tt_taken *taken)
{
   struct pass *pass = data;
   struct isa_profile *profile = pass->profile;

   if (!is_selected(pass, run))
      return false;

   const enum isa_outcome outcome = walk_run(pass, run, taken);
   if (outcome == ISA_WALKED && run->state == TT_RUN_GOES_ON)
      return true;

   if (outcome == ISA_NO_CODE && !profile->waves[ISA_NO_CODE])
      profile->missing_entry = run->entry;
   profile->waves[outcome]++;
   return false;
}

static void
follow_engine(struct isa_profile *profile, struct tt_capture *capture,
              const struct tt_engine *engine, const bool *is_selected)
{
   struct pass *pass = tt_allocate(1, sizeof(*pass));

   pass->profile = profile;
   pass->engine = engine;
   pass->is_selected = is_selected;
   pass->walker.program = &profile->program;
   pass->walker.capture = capture;
   pass->candidates.event = UINT32_MAX;
   isa_operations_init(&pass->walker.operations, &engine->stream);

   tt_stream_follow(capture->input, engine->stream.payload, &(struct tt_follower){follow, pass});
   free(pass);
}

void
isa_profile_init(struct isa_profile *profile, struct tt_analysis *analysis, const bool *is_selected)
{
   struct tt_capture *capture = &analysis->capture;

   *profile = (struct isa_profile){.program.generation = tt_analysis_generation(analysis)};
   profile->has_code = capture->objects.count || capture->code_files.count;
   if (!profile->has_code)
      return;

   if (tt_instruction_total(analysis->instructions))
      input_expect_another_pass(capture->input);
   gt_array_foreach(engine, &analysis->engines) {
      if (engine->stream.generation == profile->program.generation &&
          tt_instruction_total(engine->stream.instructions))
         follow_engine(profile, capture, engine, is_selected);
   }
}

static void
add_shaders(struct isa_program *program, const struct tt_code_object *object)
{
   gt_array_foreach(function, &object->functions)
      isa_find_shader(program, object, function->offset);
}

void
isa_profile_add_all_shaders(struct isa_profile *profile, const struct tt_capture *capture)
{
   if (!profile->program.generation)
      return;

   gt_array_foreach(object, &capture->objects)
      add_shaders(&profile->program, object);
   gt_array_foreach(file, &capture->code_files)
      add_shaders(&profile->program, &file->object);
}

void
isa_profile_finish(struct isa_profile *profile)
{
   isa_program_finish(&profile->program);
}
