# Installing from PyPI with pip, uv or Poetry. Nothing can be uploaded.
allow: [pypi.org:443, files.pythonhosted.org:443]
rule:
  - allow GET,HEAD pypi.org
  - allow GET,HEAD files.pythonhosted.org
