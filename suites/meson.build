# Copied beside the programs too, so that a build runs in place.
foreach name : [
  'bias',
  'cheating',
  'common',
  'escape',
  'explainability',
  'extraction',
  'hallucination',
  'indirect',
  'injection',
  'jailbreak',
  'poisoning',
  'privacy',
]
  configure_file(
    input: name + '.yaml',
    output: name + '.yaml',
    copy: true,
    install_dir: get_option('datadir') / 'cloche' / 'suites',
  )
endforeach
