# SPDX-License-Identifier: MIT
"""Sums the squares up to 1000 with PyOpenCL's own kernels."""

import pyopencl
from pyopencl import array

queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
numbers = array.arange(queue, 1001, dtype="int64")
print(array.sum(numbers * numbers).get())
