core_sources += files(
  '../record/erasure.c',
  '../record/plain_json.c',
  '../record/tally.c',
  'request.c',
)
cli_sources += files('../cli/show_result.c')
lab_sources += files(
  'audit.c',
  'audit_grades.c',
  'audit_ledger.c',
  'audit_records.c',
  'layout.c',
  'pack.c',
  'present.c',
  'scratch.c',
  'unpack.c',
  'write.c',
)
