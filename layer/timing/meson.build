# SPDX-License-Identifier: MIT
layer_sources += files(
  'calibration.c', 'clock.c', 'collect.c', 'counters.c', 'execution.c', 'fences.c', 'glimpse.c',
  'hang_marks.c', 'harvest.c', 'progress.c', 'queries.c', 'queue.c', 'readback.c', 'scripts.c',
  'stacks.c', 'stall.c', 'timeline.c', 'timestamps.c',
)
