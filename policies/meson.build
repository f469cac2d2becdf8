# Copied beside the programs too, so that a build runs in place.
foreach name : ['aider', 'browser', 'claude-code', 'claude-code-login', 'codex', 'codex-login', 'mcp']
  configure_file(
    input: name + '.yaml',
    output: name + '.yaml',
    copy: true,
    install_dir: get_option('datadir') / 'cloche' / 'policies',
  )
endforeach
