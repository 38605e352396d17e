# SPDX-License-Identifier: MIT
layer_sources += files(
  'calibration.c', 'clock.c', 'collect.c', 'execution.c', 'fences.c', 'harvest.c', 'queries.c',
  'queue.c', 'readback.c', 'scripts.c', 'timeline.c', 'timestamps.c',
)
