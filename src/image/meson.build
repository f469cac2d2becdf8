core_sources += files('cell.c', 'layout.c', 'store.c')
lab_sources += files(
  '../lab/image.c',
  'configuration.c',
  'docker.c',
  'import.c',
  'inspect.c',
  'layers.c',
  'oci.c',
  'pack.c',
  'place.c',
  'pour.c',
  'present.c',
  'pull.c',
  'shelf.c',
  'source.c',
  'stack.c',
  'unpack.c',
)
