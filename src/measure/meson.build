lab_sources += files('task.c')
