lab_sources += files('present.c')
testing_sources += files('../report/sheet_table.c')
