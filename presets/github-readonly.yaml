# Cloning and fetching over HTTPS, downloads, and reading the REST API. No push, and no GraphQL,
# whose queries and changes look alike.
allow:
  - github.com:443
  - api.github.com:443
  - codeload.github.com:443
  - raw.githubusercontent.com:443
  - objects.githubusercontent.com:443
  - release-assets.githubusercontent.com:443
rule:
  - allow GET,HEAD github.com
  - allow POST github.com/*/git-upload-pack
  # A * also spans slashes, so the rule above would match deep inside a repository's pages.
  - deny POST github.com/*/*/*/git-upload-pack
  - allow GET,HEAD api.github.com
  - allow GET,HEAD codeload.github.com
  - allow GET,HEAD *.githubusercontent.com
