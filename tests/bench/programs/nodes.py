"""A test cluster, under the same guard as a private Ray."""

from contextlib import contextmanager

from targbench.ray_session import environment, guarded, private_home


@contextmanager
def empty_cluster():
    """Gives the cluster, and the options that its first node needs."""
    with (
        guarded(),
        private_home() as home,
        environment({"HOME": str(home), "RAY_TMPDIR": str(home)}),
    ):
        from ray.cluster_utils import Cluster

        (home / "ray").mkdir()  # Where Cluster notes its address.
        cluster = Cluster()
        try:
            yield cluster, {"include_dashboard": False, "temp_dir": str(home)}
        finally:
            cluster.shutdown()
