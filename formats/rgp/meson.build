# SPDX-License-Identifier: MIT
format_sources += files(
  'analysis.c', 'b00p.c', 'capture.c', 'check.c', 'code_object.c', 'container.c', 'curve.c',
  'counter_chunks.c', 'counters.c',
  'events.c', 'gcn.c', 'generation.c', 'grids.c', 'markers.c', 'pipelines.c', 'rdf.c', 'rdna.c',
  'files.c', 'modules.c', 'steps.c', 'stream.c', 'timing.c', 'waves.c', 'window.c',
)
