/* SPDX-License-Identifier: MIT */
#include "trace/read.h"

static void
release(const void *input, struct pb_message bytes)
{
   input_release(input, bytes.at, pb_size(bytes));
}

struct gt_packets_source
trace_packets(const struct input *input)
{
   if (input->is_folder || input->is_only_head)
      return (struct gt_packets_source){.path = input->copy ? input->copy : input->path};

   return (struct gt_packets_source){
      .path = input->path,
      .bytes = {input->data, input->data + input->size},
      .is_cut = input->is_cut,
      .release = release,
      .owner = input,
   };
}

bool
trace_read(const struct input *input, const struct gt_trace_visitor *visitor, void *data,
           struct gt_packets_result *result)
{
   const struct gt_packets_source source = trace_packets(input);
   return gt_trace_read_from(&source, visitor, data, result);
}
