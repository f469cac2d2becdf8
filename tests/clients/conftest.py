"""Outside clients against a real server. scripts/clients installs the Python to run these with."""

import os

# The SDKs would send even loopback requests to a proxy.
for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[name]
