# A local Spark with JupyterLab. docs/how-to/run-in-docker.md says how to use it.
x-notestat: &notestat
  build:
    context: .
    dockerfile: docker/Dockerfile
    args:
      NOTESTAT_UID: ${NOTESTAT_UID:-1000}
  user: notestat
  init: true
  volumes:
    - ${NOTESTAT_DATA:-./data}:/data

x-timing: &timing
  interval: 5s
  timeout: 10s
  retries: 24

services:
  master:
    <<: *notestat
    command: [master.sh]
    ports:
      - 127.0.0.1:8080:8080
    healthcheck:
      <<: *timing
      test: [CMD, healthy.py, master]

  worker:
    <<: *notestat
    command: [worker.sh]
    environment:
      NOTESTAT_MASTER: spark://master:7077
      WORKER_CORES: ${WORKER_CORES:-2}
      WORKER_MEMORY: ${WORKER_MEMORY:-2g}
    deploy:
      replicas: ${WORKERS:-2}
    depends_on:
      master:
        condition: service_healthy
    healthcheck:
      <<: *timing
      test: [CMD, healthy.py, worker]

  jupyter:
    <<: *notestat
    command: [jupyter.sh]
    environment:
      NOTESTAT_MASTER: spark://master:7077
      JUPYTER_TOKEN: ${JUPYTER_TOKEN:-}
    ports:
      - 127.0.0.1:8888:8888
    depends_on:
      worker:
        condition: service_healthy
    healthcheck:
      <<: *timing
      test: [CMD, healthy.py, jupyter]

  demo:
    <<: *notestat
    profiles: [demo]
    command: [driver.sh, notestat, demo, --out, runs/demo, --overwrite]
    environment:
      NOTESTAT_MASTER: spark://master:7077
    depends_on:
      worker:
        condition: service_healthy
