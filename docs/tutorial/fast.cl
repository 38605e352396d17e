/* SPDX-License-Identifier: MIT */
#define SIDE 256

/* One work item for each pixel. */
kernel void darken(global const uint *in, global uint *out)
{
   const size_t i = get_global_id(0);
   out[i] = in[i] * in[i] / 255;
}

uint mean(global const uint *row)
{
   uint sum = 0;
   for (int x = 0; x < SIDE; x++)
      sum += row[x];
   return sum / SIDE;
}

/* One work item for each row. */
kernel void level_rows(global const uint *in, global uint *out)
{
   const size_t row = get_global_id(0) * SIDE;
   const uint row_mean = mean(in + row);
   for (int x = 0; x < SIDE; x++)
      out[row + x] = in[row + x] + 255 - row_mean;
}
