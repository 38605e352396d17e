# SPDX-License-Identifier: MIT
command_sources += files(
  'budget.c', 'busy.c', 'compare.c', 'compare_summary.c', 'compare_tables.c', 'costs.c',
  'distribution.c', 'estimate.c', 'levels.c', 'line_costs.c', 'match.c', 'noise.c', 'numbering.c',
  'ranking.c', 'select.c', 'sequential.c', 'series.c', 'tally.c', 'verdict.c',
)
