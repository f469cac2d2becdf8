core_sources += files(
  'audit.c',
  'audit_records.c',
  'checkpoint.c',
  'continuation.c',
  'entry.c',
  'history.c',
  'history_query.c',
  'handed.c',
  'ledger.c',
  'proof.c',
  'rotation.c',
  'signer.c',
  'store.c',
)
cli_sources += files(
  '../cli/family.c',
  '../cli/ledger.c',
  '../cli/ledger_list.c',
  '../cli/ledger_proofs.c',
  '../cli/ledger_verify.c',
)
