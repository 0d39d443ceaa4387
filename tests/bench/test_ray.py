"""Ray, on this machine and as a cluster. Every start is inside a loopback-only namespace."""

import ipaddress
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

BENCH = [sys.executable, "-m", "targbench"]
RUN = "run --protocol overall --plugin cheap.py"


@pytest.fixture
def traced(loopback_only):
    """Runs a command, and gives each IP address that its processes bound, called or wrote to."""
    strace = ["strace", "-f", "-qq", "--seccomp-bpf", "-o", "trace"]
    strace += ["-e", "trace=bind,connect,sendto,sendmmsg"]
    if not shutil.which("strace") or subprocess.run([*strace, "true"]).returncode:
        pytest.skip("needs strace")

    def run(command):
        process = subprocess.run(
            [*loopback_only, *strace, *command], capture_output=True, text=True, timeout=600
        )
        found = re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', Path("trace").read_text())
        return process, {ipaddress.ip_address(text.removeprefix("::ffff:")) for text in found}

    return run


@pytest.fixture
def same_scores(runs, stored):
    def compare(folder):
        theirs, ours = runs().set_index("key"), runs(folder).query("status == 'ok'")
        assert len(ours)
        for run in ours.itertuples():
            assert theirs.parameters[run.key] == run.parameters
            here, there = (stored(run.key, place)["scores_test"] for place in (folder, "results"))
            np.testing.assert_array_equal(here, there)

    return compare


def test_the_trace_notices_a_socket_beyond_loopback(traced):
    _, addresses = traced([sys.executable, "-c", "import socket; socket.socket().bind(('', 0))"])
    assert [address.is_loopback for address in addresses] == [False]


def test_a_local_ray_keeps_to_loopback_and_agrees_with_one_job(
    traced, bench, runs, same_scores, survivors
):
    line = f"{RUN} --plugin faulty.py --seeds 1 --tune 7 --methods centroid,dice,vandal,chatty"
    options = "--methods raises,killed,hangs --jobs 2 --timeout 2"
    process, addresses = traced([*BENCH, *line.split(), *options.split()])
    assert addresses
    assert all(address.is_loopback for address in addresses), addresses
    assert process.returncode == 1, process.stderr
    assert survivors() == []

    status = runs().set_index("method").status
    assert list(status[["raises", "killed", "hangs"]]) == ["failed", "failed", "timeout"]
    assert process.stdout == bench("report").out
    bench(f"{line} --jobs 1 --out one")
    same_scores("one")


def test_a_script_runs_ray_twice_and_kill_9_leaves_nothing(
    loopback_only, tmp_path, wait_for, survivors
):
    process = subprocess.Popen([*loopback_only, sys.executable, "notebook.py", tmp_path])
    try:
        wait_for(lambda: Path("hanging").exists() or process.poll() is not None, seconds=300)
        assert process.poll() is None
        [folder] = set(re.findall(r"--temp[-_]dir=([^\0 ]+)", "".join(survivors())))
        assert Path(folder).exists()
    finally:
        process.kill()
        process.wait()
    wait_for(lambda: not survivors(), seconds=30)
    assert not Path(folder).exists()


def test_a_cluster_needs_no_shared_files_and_survives_a_lost_node(
    loopback_only, bench, own, runs, fits, same_scores
):
    line = f"{RUN} {own} --methods centroid --seeds 12 --set centroid.pause=0.4"
    # The plug-in and the table are in a folder that only the driver's mount namespace has.
    Path("private").mkdir()
    inputs = line.replace("cheap.py", "private/cheap.py").replace("own.csv", "private/own.csv")
    script = "mount -t tmpfs none private && mv cheap.py own.csv private && "
    script += f'exec {shlex.join(BENCH)} {inputs} "$@"'
    bench(f"{line} --seeds 3 --jobs 1 --out one")
    fits()
    command = [*loopback_only, sys.executable, "cluster.py", "unshare", "-m", "sh", "-c", script]
    process = subprocess.run([*command, "sh"], capture_output=True, text=True, timeout=600)
    assert process.returncode == 0, process.stderr
    assert list(runs().status) == ["ok"] * 12
    done = fits()
    assert len({fit["parent"] for fit in done}) == 2
    assert len(done) == 13  # The run on the killed node began twice.
    assert process.stdout == bench("report").out
    same_scores("one")


def test_cores_beyond_a_gpus_four_workers_take_the_other_runs(loopback_only, own):
    line = f"run --protocol overall {own} --plugin placed.py --methods plain,deep --seeds 4"
    line += " --device cuda --timeout 100"
    command = [*loopback_only, sys.executable, "gpu_cluster.py", *BENCH, *line.split()]
    process = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert process.returncode == 0, process.stderr
    places = [file.name.rpartition("-")[0] for file in Path().glob("fit-*")]
    assert (places.count("fit-cuda-1"), places.count("fit-cpu-0")) == (4, 2)
    assert "fit-cuda-0" not in places


def test_an_address_where_nothing_answers_is_refused(refused):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert "No Ray cluster answers" in refused(f"{RUN} --methods dice --address {address}")
