core_sources += files('../record/erasure.c')
lab_sources += files('bundle.c')
