# Installing with npm, pnpm or Yarn. Nothing can be published, tagged or removed.
allow: [registry.npmjs.org:443, registry.yarnpkg.com:443]
rule:
  - allow GET,HEAD registry.npmjs.org
  - allow GET,HEAD registry.yarnpkg.com
  # `npm install` posts the list of packages for an audit.
  - allow POST registry.npmjs.org/-/npm/v1/security/*
  - allow POST registry.yarnpkg.com/-/npm/v1/security/*
