lab_sources += files('transfer.c', 'twin.c')
