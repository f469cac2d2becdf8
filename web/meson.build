console_files = files(
  'console/index.html',
)
