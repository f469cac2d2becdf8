# Headless Chromium, as Playwright runs it. It reaches only the sites that you add.
# For the browsers that Playwright downloads, add --ro ~/.cache/ms-playwright.
# usage: cloche run --policy browser --allow example.com -- node script.js
changes: keep
# A page can ask for any amount of either.
memory: 4G
pids: 2048
env:
  # Has cloche add what Chromium's launcher needs, and this run's roots to its certificate store.
  CLOCHE_BROWSER: 1
