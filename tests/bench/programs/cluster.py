"""Starts two guarded nodes on loopback, runs a command on them, and kills a node in mid-run.

Usage: cluster.py COMMAND...   The cluster's address is added to the command as --address.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from targbench.ray_session import environment, guarded, private_home


def busy_nodes():
    log = Path(os.environ["FIT_LOG"])
    lines = log.read_text().splitlines() if log.exists() else []
    return {json.loads(line)["parent"] for line in lines}


with (
    guarded(),
    private_home() as home,
    environment({"HOME": str(home), "RAY_TMPDIR": str(home)}),
):
    from ray.cluster_utils import Cluster

    (home / "ray").mkdir()  # Where Cluster notes its address.
    cluster = Cluster()
    try:
        cluster.add_node(num_cpus=1, include_dashboard=False, temp_dir=str(home))
        with environment({"STALL": "1000"}):  # Its first fit lasts until it is killed.
            doomed = cluster.add_node(num_cpus=1)
        driver = subprocess.Popen([*sys.argv[1:], "--address", cluster.address])
        while len(busy_nodes()) < 2 and driver.poll() is None:
            time.sleep(0.02)
        cluster.remove_node(doomed, allow_graceful=False)
        code = driver.wait()
    finally:
        cluster.shutdown()
sys.exit(code)
