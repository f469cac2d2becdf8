lab_sources += files('bundle.c')
