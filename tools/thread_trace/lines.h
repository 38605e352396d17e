/* SPDX-License-Identifier: MIT */

/* The lines of a thread trace's code as report and diff see them: walked, named and in words. */
#pragma once

#include "formats/isa/profile.h"
#include "thread_trace/thread_trace.h"

struct named_line {
   const struct isa_line *line;
   char *text;       /* LLVM's, or else the class and the words */
   char *waited_for; /* the offsets of the accesses that it stalled on, or NULL */
};

struct named_shader {
   const struct isa_shader *shader;
   char *name;
   uint64_t cycles;
   GT_ARRAY(struct named_line) lines; /* without the padding and the data after the code */
};

struct named_code {
   struct isa_profile profile;
   GT_ARRAY(struct named_shader) shaders; /* those with the most cycles first */
   uint64_t cycles;

   const char *chip_without_text; /* or NULL */
   bool has_llvm;
};

/* Of the selected waves. Shaders that none of them entered are left out, unless `wants_all`. */
void named_code_init(struct named_code *code, struct thread_trace *trace, bool wants_all);
void named_code_finish(struct named_code *code);

/* Says, a sentence at a time, which waves are left out and why. */
void tell_line_losses(const struct named_code *code, listener *listen, void *data);

/* An instruction's words in hexadecimal. */
struct short_text encoding_text(const struct isa_shader *shader, const struct isa_line *line);
struct short_text offset_text(uint64_t offset);

/* The tables `hottest_lines` and `isa`, and for a page the listings. */
void add_line_tables(struct thread_trace *trace, struct document *document);
void add_listings(const struct named_code *code, struct document *document);

void measure_lines(struct thread_trace *trace, struct costs *costs);
