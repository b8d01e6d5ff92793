# One image for the master, the workers and JupyterLab, so that Python and Spark match. Spark comes with pyspark.
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends openjdk-17-jre-headless procps \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/notestat
COPY pyproject.toml requirements.lock README.md LICENSE NOTICE ./
COPY lib lib
RUN pip install --no-cache-dir --constraint requirements.lock '.[notebooks]'
COPY conf conf
COPY docker docker
COPY jobs jobs
COPY notebooks notebooks

# The id of whoever owns the mounted folder. Hadoop needs it to have a name.
ARG NOTESTAT_UID=1000
RUN useradd --create-home --non-unique --uid "$NOTESTAT_UID" notestat
USER notestat
ENV PATH=/opt/notestat/docker:$PATH NUMBA_CACHE_DIR=/tmp/numba
WORKDIR /data
