"""Many machines. The only package that imports Ray, which reads its settings as it is imported."""

import os

from sc2agent.core.optional import require

require("ray", "This command")

os.environ.update(
    RAY_USAGE_STATS_ENABLED="0",
    # Despite its name, this works everywhere. Unless it is 0, Ray finds this machine's address by
    # opening a socket towards a public DNS server, and listens there even if given 127.0.0.1.
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    # Under `uv run`, Ray would upload the working folder and install the project for each worker.
    RAY_ENABLE_UV_RUN_RUNTIME_ENV="0",
)
