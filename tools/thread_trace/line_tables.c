/* SPDX-License-Identifier: MIT */
#include "formats/isa/disassembler.h"
#include "thread_trace/lines.h"
#include "thread_trace/tables.h"
#include "tool.h"

#define HOTTEST_LINES 10

static const struct column line_columns[] = {
   {"shader", NULL, VALUE_TEXT},         {"offset", NULL, VALUE_COUNT},
   {"text", NULL, VALUE_TEXT},           {"hits", "hits", VALUE_COUNT},
   {"cycles", "cycles", VALUE_COUNT},    {"stall_cycles", "stall", VALUE_COUNT},
   {"idle_cycles", "idle", VALUE_COUNT}, {"share", "share", VALUE_SHARE},
   {"class", NULL, VALUE_TEXT},          {"encoding", NULL, VALUE_TEXT},
   {"address", NULL, VALUE_ADDRESS},     {"waited_for", NULL, VALUE_TEXT},
   {NULL, "shader", VALUE_TEXT},         {NULL, "offset", VALUE_ADDRESS},
   {NULL, "text", VALUE_TEXT},           {NULL, "", VALUE_TEXT},
};

static void
add_line(struct table *table, const struct named_code *code, const struct named_shader *named,
         const struct named_line *one)
{
   const struct isa_line *line = one->line;
   const struct short_text encoding = encoding_text(named->shader, line);
   char *remark = one->waited_for ? format("for %s", one->waited_for) : NULL;
   const struct value values[ARRAY_SIZE(line_columns)] = {
      TEXT_VALUE(named->name),
      NUMBER_VALUE(line->offset),
      TEXT_VALUE(one->text),
      NUMBER_VALUE(line->hits),
      NUMBER_VALUE(isa_line_cycles(line)),
      NUMBER_VALUE(line->stall),
      NUMBER_VALUE(line->idle),
      share_of(isa_line_cycles(line), code->cycles),
      TEXT_VALUE(isa_kind_name(line->instruction.kind)),
      TEXT_VALUE(encoding.chars),
      NUMBER_VALUE(named->shader->function->offset + line->offset),
      TEXT_VALUE(one->waited_for),
      TEXT_VALUE(named->name),
      NUMBER_VALUE(line->offset),
      TEXT_VALUE(one->text),
      TEXT_VALUE(remark),
   };

   table_add_row(table, values);
   free(remark);
}

static void
add_hottest_lines(const struct named_code *code, struct document *document)
{
   struct table *table = ADD_TABLE(document, "hottest_lines",
                                   "Hottest lines, in cycles of the traced waves", line_columns);
   struct hot_line {
      uint64_t cycles;
      const struct named_shader *named;
      const struct named_line *one;
   } hottest[HOTTEST_LINES + 1] = {0};

   gt_array_foreach(named, &code->shaders) {
      gt_array_foreach(one, &named->lines) {
         const struct hot_line hot = {isa_line_cycles(one->line), named, one};
         unsigned place = HOTTEST_LINES;

         for (; place && hottest[place - 1].cycles < hot.cycles; place--)
            hottest[place] = hottest[place - 1];
         hottest[place] = hot;
      }
   }
   for (unsigned i = 0; i < HOTTEST_LINES && hottest[i].cycles; i++)
      add_line(table, code, hottest[i].named, hottest[i].one);
}

/* People see it only if they ask for it. */
static void
add_isa(const struct named_code *code, struct document *document, bool is_asked_for)
{
   struct table *table = ADD_TABLE(document, "isa", is_asked_for ? "ISA" : NULL, line_columns);

   gt_array_foreach(named, &code->shaders) {
      gt_array_foreach(one, &named->lines)
         add_line(table, code, named, one);
   }
}

static void
add_wave_counts(const struct named_code *code, struct document *document)
{
   static const char *const keys[ISA_OUTCOME_COUNT] = {
      [ISA_WALKED] = "walked_waves",        [ISA_CUT] = "cut_waves",
      [ISA_MISFIT] = "given_up_waves",      [ISA_AMBIGUOUS] = "ambiguous_waves",
      [ISA_NO_CODE] = "waves_without_code", [ISA_GRAPHICS] = "graphics_waves",
   };

   for (unsigned i = 0; i < ISA_OUTCOME_COUNT; i++)
      document_add_fact(document, (struct column){keys[i], NULL, VALUE_COUNT},
                        IF(code->profile.has_code, NUMBER_VALUE(code->profile.waves[i])));
}

static void
add_caveat(void *document, const char *text)
{
   document_add_caveat(document, "%s", text);
}

static void
add_caveats(const struct thread_trace *trace, const struct named_code *code,
            struct document *document, bool is_asked_for)
{
   const bool has_instructions = tt_instruction_total(trace->analysis.instructions);
   uint64_t waves = 0;

   for (unsigned i = 0; i < ISA_OUTCOME_COUNT; i++)
      waves += code->profile.waves[i];

   tell_line_losses(code, add_caveat, document);
   if (is_asked_for && !code->profile.has_code)
      add_caveat(document, "lines: the file has no code; --code FILE can give it");
   else if (!has_instructions && (is_asked_for || trace->options->code[0]))
      add_caveat(document, "lines: the trace has no instruction tokens");
   else if (has_instructions && code->profile.has_code && !waves &&
            !source_is_filtered(trace->options))
      add_caveat(document, "lines: no instruction token is of a wave whose start is known");

   if (code->chip_without_text && code->has_llvm)
      document_add_caveat(document,
                          "lines: shown as class and bytes, since the LLVM here does not know %s; "
                          "install a newer libLLVM, or name one in " ISA_LLVM_VARIABLE,
                          code->chip_without_text);
   else if (code->chip_without_text)
      add_caveat(document, "lines: shown as class and bytes, since no LLVM was found; install "
                           "libLLVM, or name it in " ISA_LLVM_VARIABLE);
}

static bool
is_table(const struct source_options *options, const char *key)
{
   return options->table && strcmp(options->table, key) == 0;
}

void
add_line_tables(struct thread_trace *trace, struct document *document)
{
   const struct source_options *options = trace->options;
   const bool is_asked_for = is_table(options, "isa");
   struct named_code code;

   named_code_init(&code, trace, is_asked_for && !source_is_filtered(options));
   add_wave_counts(&code, document);
   add_hottest_lines(&code, document);
   if (options->plots && !options->table)
      add_listings(&code, document);
   add_isa(&code, document, is_asked_for);
   add_caveats(trace, &code, document, is_asked_for || is_table(options, "hottest_lines"));
   named_code_finish(&code);
}
