core_sources += files('dates.c', 'decision.c', 'trial.c')
lab_sources += files('../lab/trial.c', 'dossier.c')
