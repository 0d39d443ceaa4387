import os
from urllib.parse import urlsplit

import pytest

# Before any numerical library loads: tests run side by side, one core each.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.fixture(autouse=True, scope="session")
def no_outside_world(tmp_path_factory):
    """An empty cache, and downloads from loopback only."""
    import pooch

    retrieve = pooch.retrieve

    def from_loopback(url, *args, **kwargs):
        assert urlsplit(url).hostname == "127.0.0.1", f"a test asked for {url}"
        return retrieve(url, *args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setattr(pooch, "retrieve", from_loopback)
        yield
