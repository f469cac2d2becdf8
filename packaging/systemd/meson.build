configure_file(
  input: 'cloche.service.in',
  output: 'cloche.service',
  configuration: {'BINDIR': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib/systemd/system',
)
install_data('cloche.conf', install_dir: 'lib/sysusers.d')
