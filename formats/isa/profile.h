/* SPDX-License-Identifier: MIT */

/*
 * The time of each line of a capture's code, from a second pass over its streams:
 *
 *    struct isa_profile profile;
 *    isa_profile_init(&profile, &analysis, NULL);
 *    gt_array_foreach(shader, &profile.program.shaders)
 *       ... (*shader)->lines[i].hits
 *    isa_profile_finish(&profile);
 *
 * Memory grows with the code that ran, and not with the streams.
 */
#pragma once

#include "formats/isa/program.h"
#include "formats/rgp/analysis.h"

/* What became of a wave whose instructions were traced. Only the first two add to any line. */
enum isa_outcome {
   ISA_WALKED, /* to the end of its program */
   ISA_CUT,    /* as far as its tokens go */
   ISA_MISFIT,
   ISA_AMBIGUOUS, /* it fits several kernels, and nothing says where they were loaded */
   ISA_NO_CODE,
   ISA_GRAPHICS,
   ISA_OUTCOME_COUNT,
};

struct isa_profile {
   struct isa_program program; /* its generation is NULL if no stream was decoded */
   bool has_code;              /* otherwise no wave is looked at */
   uint64_t waves[ISA_OUTCOME_COUNT];
   uint64_t missing_entry; /* of the first wave that had no code */
};

/* `is_selected` has a flag for each event of the analysis; NULL selects all waves. */
void isa_profile_init(struct isa_profile *profile, struct tt_analysis *analysis,
                      const bool *is_selected);
void isa_profile_finish(struct isa_profile *profile);

/* Adds the shaders that no wave entered. */
void isa_profile_add_all_shaders(struct isa_profile *profile, const struct tt_capture *capture);
