"""For tests that run the product in processes of their own. All of them listen on loopback alone."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import psutil

import notestat

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
SUBMIT = [BIN / "spark-submit", "--properties-file", ROOT / "conf/local.conf"]


def environment(**more):
    path = os.pathsep.join([str(BIN), str(ROOT / "docker"), os.environ["PATH"]])
    return os.environ | {"PATH": path, "SPARK_LOCAL_IP": "127.0.0.1"} | {key: str(value) for key, value in more.items()}


def run(*command, cwd, status=0, **variables):
    done = subprocess.run(command, cwd=cwd, env=environment(**variables), capture_output=True, text=True, timeout=900)
    assert done.returncode == status, done.stdout + done.stderr
    return done


@contextmanager
def started(*command, log, **variables):
    with log.open("w") as file:
        process = psutil.Popen(command, cwd=log.parent, env=environment(**variables), stdout=file, stderr=file)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for member in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.wait()


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def listening(process):
    sockets = [found for member in [process, *process.children(recursive=True)] for found in member.net_connections()]
    return {(s.laddr.ip.removeprefix("::ffff:"), s.laddr.port) for s in sockets if s.status == psutil.CONN_LISTEN}


def assert_same_tables(folder, expected):
    found = notestat.load(folder)
    tables = {name: table for name, table in vars(expected).items() if isinstance(table, pd.DataFrame)}
    assert tables
    for name, table in tables.items():
        pd.testing.assert_frame_equal(getattr(found, name), table, rtol=1e-10, atol=1e-10, obj=name)
