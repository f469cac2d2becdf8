# Installing from PyPI, and publishing to it. pip-readonly refuses publishing.
allow: [pypi.org:443, files.pythonhosted.org:443, upload.pypi.org:443]
