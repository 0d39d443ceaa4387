"""Starts a guarded node that claims six cores and a GPU, and runs a command on it.

Usage: gpu_cluster.py COMMAND...   The cluster's address is added to the command as --address.
"""

import subprocess
import sys

from nodes import empty_cluster

with empty_cluster() as (cluster, head_options):
    cluster.add_node(num_cpus=6, num_gpus=1, **head_options)
    code = subprocess.call([*sys.argv[1:], "--address", cluster.address])
sys.exit(code)
