testing_sources += files('../eval/sandboxes.c')
lab_sources += files('holding.c', 'identity.c', 'program_files.c')
