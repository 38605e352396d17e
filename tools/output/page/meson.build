# SPDX-License-Identifier: MIT

# The scripts share one scope. The first makes it strict, and the last starts the others.
page_parts = {
  'page.css': ['page.css', 'timeline.css', 'listing.css'],
  'page.js': [
    'elements.js', 'figures.js', 'tables.js', 'plots.js', 'listing.js',
    'decode.js', 'tracks.js', 'arrows.js', 'view.js', 'palette.js', 'rows.js', 'paint.js',
    'details.js', 'search.js', 'keys.js', 'pointer.js', 'timeline.js', 'links.js', 'main.js',
  ],
}

# Each list is joined, and becomes the bytes of an array's initialiser.
list_bytes = 'import sys; print(*b"".join(open(n, "rb").read() for n in sys.argv[1:]), sep=",")'
foreach name, parts : page_parts
  command_sources += custom_target(
    input: parts,
    output: name + '.inc',
    command: [python, '-c', list_bytes, '@INPUT@'],
    capture: true,
  )
endforeach
