# Installing from npm's registry, and publishing to it. npm-readonly refuses publishing.
allow: [registry.npmjs.org:443, registry.yarnpkg.com:443]
