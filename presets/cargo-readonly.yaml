# Fetching crates through the sparse index. Nothing can be published or yanked.
allow: [crates.io:443, index.crates.io:443, static.crates.io:443]
rule:
  - allow GET,HEAD crates.io
  - allow GET,HEAD index.crates.io
  - allow GET,HEAD static.crates.io
