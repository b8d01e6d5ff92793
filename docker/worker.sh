#!/usr/bin/env bash
set -euo pipefail

exec spark-class org.apache.spark.deploy.worker.Worker "$NOTESTAT_MASTER" \
    --cores "${WORKER_CORES:-2}" --memory "${WORKER_MEMORY:-2g}" \
    --work-dir "${WORKER_DIR:-/tmp/spark}" --webui-port "${UI_PORT:-8081}"
