# SPDX-License-Identifier: MIT
command_sources += files(
  'budget.c', 'busy.c', 'compare.c', 'costs.c', 'distribution.c', 'line_costs.c', 'match.c', 'noise.c', 'ranking.c',
  'select.c', 'tally.c',
)
