# Fetching crates, and publishing them. cargo-readonly refuses publishing.
allow: [crates.io:443, index.crates.io:443, static.crates.io:443]
