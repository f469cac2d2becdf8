# Not installed in /etc/apparmor.d, where it would fail to load under an AppArmor before 4.0.
configure_file(
  input: 'cloche.in',
  output: 'cloche',
  configuration: {
    'NAME': 'cloche',
    'CLOCHE': get_option('prefix') / get_option('bindir') / 'cloche',
    'LAB': get_option('prefix') / helper_folder / 'cloche-lab',
  },
  install_dir: get_option('datadir') / 'cloche' / 'apparmor',
)
configure_file(
  input: 'cloche.in',
  output: 'cloche-in-place',
  configuration: {
    'NAME': 'cloche-in-place',
    'CLOCHE': meson.project_build_root() / 'cloche',
    'LAB': meson.project_build_root() / 'cloche-lab',
  },
)
