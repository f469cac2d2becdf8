cmocka = dependency('cmocka')

foreach name : [
  'buffer',
  'digest',
  'environment',
  'files',
  'git',
  'held',
  'host',
  'hunks',
  'merkle',
  'merkle_vectors',
  'mount_table',
  'path',
  'scrub',
  'seccomp',
  'text',
  'tree',
  'units',
  'yaml',
]
  executable('unit_' + name, 'unit' / name + '.c', dependencies: [core, cmocka])
endforeach
