lab_sources += files('../lab/trial.c')
