# With no `image` or `template`, commands are the host's own programs, read-only.
policy:
  memory: 512M
  allow: []
env:
  LC_ALL: C.UTF-8
