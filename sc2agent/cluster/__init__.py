"""Many machines. The only package that imports Ray, which reads its settings as it is imported."""

import os
from importlib.util import find_spec

from arcade_envs.errors import UsageError

if find_spec("ray") is None:
    raise UsageError(
        'This needs Ray, which is not installed. Run pip install ".[ray]" in sc2agent\'s folder.'
    )

os.environ.update(
    RAY_USAGE_STATS_ENABLED="0",
    # Despite its name, this works everywhere. Unless it is 0, Ray finds this machine's address by
    # opening a socket towards a public DNS server, and listens there even if given 127.0.0.1.
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    # Under `uv run`, Ray would upload the working folder and install the project for each worker.
    RAY_ENABLE_UV_RUN_RUNTIME_ENV="0",
)
