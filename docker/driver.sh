#!/usr/bin/env bash
# Runs a command that will be a Spark driver.
set -euo pipefail

# Executors call back to it, and cannot look up a container's host name.
export SPARK_LOCAL_HOSTNAME="${SPARK_LOCAL_IP:-$(hostname -i | cut -d ' ' -f 1)}"
# A result with no folder of its own must still lie where the workers see it.
export TMPDIR="$PWD/.tmp"
mkdir -p "$TMPDIR"
exec "$@"
