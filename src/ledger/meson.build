core_sources += files('ledger.c')
cli_sources += files('../cli/ledger.c')
