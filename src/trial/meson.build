core_sources += files(
  'admit.c',
  'ceiling.c',
  'ceiling_files.c',
  'ceiling_hosts.c',
  'dates.c',
  'decision.c',
  'folder.c',
  'trial.c',
)
lab_sources += files(
  '../lab/trial.c',
  '../lab/warden.c',
  'dossier.c',
  'evaluation.c',
  'exit.c',
  'halt.c',
  'plan.c',
  'plan_ceiling.c',
  'present.c',
  'present_report.c',
  'report.c',
  'steps.c',
)
