core_sources += files(
  'checkpoint.c',
  'entry.c',
  'history.c',
  'history_query.c',
  'ledger.c',
  'proof.c',
  'signer.c',
  'store.c',
)
cli_sources += files('../cli/ledger.c')
