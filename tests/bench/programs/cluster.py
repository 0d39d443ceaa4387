"""Starts two guarded nodes on loopback, runs a command on them, and kills a node in mid-run.

Usage: cluster.py COMMAND...   The cluster's address is added to the command as --address.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from nodes import empty_cluster

from targbench.ray_session import environment


def busy_nodes():
    log = Path(os.environ["FIT_LOG"])
    lines = log.read_text().splitlines() if log.exists() else []
    return {json.loads(line)["parent"] for line in lines}


with empty_cluster() as (cluster, head_options):
    cluster.add_node(num_cpus=1, **head_options)
    with environment({"STALL": "1000"}):  # Its first fit lasts until it is killed.
        doomed = cluster.add_node(num_cpus=1)
    driver = subprocess.Popen([*sys.argv[1:], "--address", cluster.address])
    while len(busy_nodes()) < 2 and driver.poll() is None:
        time.sleep(0.02)
    cluster.remove_node(doomed, allow_graceful=False)
    code = driver.wait()
sys.exit(code)
