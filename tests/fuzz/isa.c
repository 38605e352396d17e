/* SPDX-License-Identifier: MIT */

/* A code object and a raw stream, as rocprofv3 leaves them, through the walk and the alignment. */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/costs.h"
#include "analysis/line_costs.h"
#include "fuzz.h"
#include "source.h"

#define CODE_PATH "run_gfx_code_object_id_2.out"

/* Two bytes give the code object's size. The stream follows it. */
int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
   if (size < 2)
      return 0;

   const size_t code_size = MIN2(data[0] + 256u * data[1], size - 2);
   const struct input input = {.path = "run_1_shader_engine_0_1.att",
                               .data = data + 2 + code_size,
                               .size = size - 2 - code_size};
   struct source_options options = SOURCE_DEFAULTS;
   FILE *code = fopen(CODE_PATH, "w");

   fwrite(data + 2, 1, code_size, code);
   fclose(code);
   setenv("GPUTAP_LLVM", "none", true);

   options.gfx = "9";
   options.code[0] = size % 3 ? CODE_PATH : NULL;
   options.code[1] = size % 3 == 2 ? CODE_PATH : NULL;
   options.plots = size % 2;
   options.table = options.plots ? NULL : "isa";

   struct document *document = document_create(input.path, thread_trace_source.name);
   struct costs *before = costs_create(), *after = costs_create();
   const struct line_cost other[] = {{0, 0xbf800000, (char *)"s_nop 0", 5}};

   thread_trace_source.report(&input, &options, document);
   thread_trace_source.measure(&input, &options, after);
   line_costs_add(costs_lines(before), "main", 1, other, ARRAY_SIZE(other));
   line_costs_compare(costs_lines(before), costs_lines(after), document);

   costs_destroy(before);
   costs_destroy(after);
   document_destroy(document);
   remove(CODE_PATH);
   return 0;
}
