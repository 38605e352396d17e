/* SPDX-License-Identifier: MIT */

/* Squares a matrix of ones with CLBlast, and prints one element. */
#include "cl_app.h"

#include <clblast_c.h>

#define SIDE 64

int
main(void)
{
   static float ones[SIDE * SIDE];
   struct cl_app app;

   for (unsigned i = 0; i < COUNT(ones); i++)
      ones[i] = 1;

   cl_app_init(&app, 0);
   cl_mem in = clCreateBuffer(app.context, CL_MEM_COPY_HOST_PTR, sizeof(ones), ones, NULL);
   cl_mem out = clCreateBuffer(app.context, CL_MEM_COPY_HOST_PTR, sizeof(ones), ones, NULL);

   OK(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, SIDE, SIDE, SIDE,
                   1, in, 0, SIDE, in, 0, SIDE, 0, out, 0, SIDE, &app.queue, NULL));
   OK(clEnqueueReadBuffer(app.queue, out, CL_TRUE, 0, sizeof(ones), ones, 0, NULL, NULL));
   printf("%g\n", ones[SIDE + 1]);
   return 0;
}
