#!/usr/bin/env bash
set -euo pipefail

[ -e notebooks ] || cp -r "$(dirname "$0")/../notebooks" .
# An empty token would turn the login off. With none, JupyterLab makes one and prints it.
[ -n "${JUPYTER_TOKEN:-}" ] || unset JUPYTER_TOKEN
exec "$(dirname "$0")/driver.sh" jupyter lab --no-browser --ip "${SPARK_LOCAL_IP:-0.0.0.0}" --port "${UI_PORT:-8888}"
