core_sources += files('../record/erasure.c', '../record/plain_json.c', 'request.c')
lab_sources += files('bundle.c')
