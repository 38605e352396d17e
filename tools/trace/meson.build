# SPDX-License-Identifier: MIT
command_sources += files(
  'activity.c', 'brief.c', 'conduct.c', 'cores.c', 'diagnosis.c', 'episodes.c', 'filter.c',
  'findings.c', 'frame_index.c', 'frame_tables.c', 'frame_tree.c', 'gauge_tables.c', 'gauges.c',
  'labels.c', 'ledger.c', 'listings.c', 'measure.c', 'overview.c', 'pacing.c', 'recording.c',
  'shaders.c', 'source.c', 'split.c', 'stalls.c', 'summary.c', 'symptoms.c', 'tables.c',
  'time_sinks.c', 'tracks.c', 'unfinished.c',
)
