# Copied beside the programs too, so that a build runs in place.
foreach name : [
  'anthropic',
  'cargo',
  'cargo-readonly',
  'gemini',
  'github-readonly',
  'mistral',
  'npm',
  'npm-readonly',
  'openai',
  'openrouter',
  'pip',
  'pip-readonly',
]
  configure_file(
    input: name + '.yaml',
    output: name + '.yaml',
    copy: true,
    install_dir: get_option('datadir') / 'cloche' / 'presets',
  )
endforeach
