# SPDX-License-Identifier: MIT
"""clblast_loop.py DEPTH ROUNDS: a GEMM of 128 x 128 x DEPTH, an AXPY and a dot product a round."""

import sys
from ctypes import CDLL, byref, c_float, c_size_t, c_void_p

import numpy
import pyopencl as cl

ROW_MAJOR, NO_TRANSPOSE, SIDE = 101, 111, 128

depth, rounds = map(int, sys.argv[1:])
blas = CDLL("libclblast.so.1")
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
ones = numpy.ones(512 * 512, numpy.float32)
buffers = [cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=ones) for _ in range(3)]
x, y, dot = ((c_void_p(buffer.int_ptr), c_size_t(0)) for buffer in buffers)
side, k, count, step = map(c_size_t, (SIDE, depth, ones.size, 1))
end = (byref(c_void_p(queue.int_ptr)), None)

for _ in range(rounds):
    cl.enqueue_copy(queue, buffers[0], ones, is_blocking=False)
    assert not blas.CLBlastSgemm(ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, side, side, k, c_float(1),
                                 *x, k, *x, side, c_float(0), *y, side, *end)
    assert not blas.CLBlastSaxpy(count, c_float(2), *x, step, *y, step, *end)
    assert not blas.CLBlastSdot(count, *dot, *x, step, *y, step, *end)
    cl.enqueue_copy(queue, numpy.empty(1, numpy.float32), buffers[2])
