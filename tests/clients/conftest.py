"""Outside clients against a real server. Run with .tools/clients/bin/python: see scripts/clients."""

import os

# The SDKs would send even loopback requests to a proxy.
for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[name]
