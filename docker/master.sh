#!/usr/bin/env bash
set -euo pipefail

# The REST port would run anyone's program, with no login.
export SPARK_MASTER_OPTS="${SPARK_MASTER_OPTS:-} -Dspark.master.rest.enabled=false"
exec spark-class org.apache.spark.deploy.master.Master \
    --host "${SPARK_LOCAL_IP:-master}" --port "${MASTER_PORT:-7077}" --webui-port "${UI_PORT:-8080}"
