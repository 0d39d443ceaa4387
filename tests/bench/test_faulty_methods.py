"""A method that misbehaves fails its own runs, with the reason, and changes no other."""

from pathlib import Path

RUN = "run --protocol overall --plugin faulty.py --plugin cheap.py --seeds 1 --jobs 1 --methods"

REASONS = {
    "raises": "RuntimeError: the matrix is singular",
    "quits": "sys.exit(3)",
    "exits": "exited with code 0",
    "killed": "killed by signal 9",
    "hangs": "--timeout 1",
    "not_a_number": "NaN",
    "infinite": "infinity",
    "short": "shape",
    "wide": "shape",
}


def test_each_fault_fails_its_own_run(real_bench, runs, survivors):
    outcome = real_bench(f"{RUN} {','.join(REASONS)},chatty,vandal,centroid --timeout 1")
    table = runs().set_index("method")
    assert outcome.code == 1
    for method, reason in REASONS.items():
        assert table.status[method] == ("timeout" if method == "hangs" else "failed")
        assert reason in table.reason[method]
        assert reason in outcome.out
    assert list(table.status[-3:]) == ["ok"] * 3
    assert "chatter" not in outcome.out
    assert all(f"chatter {x}" in outcome.err for x in ("while loading", "from Python", "from C"))
    assert survivors() == []


def test_writing_into_the_input_changes_no_other_run(bench, runs):
    bench(f"{RUN} vandal,centroid")
    bench(f"{RUN} centroid --out alone")
    assert runs().query("method == 'centroid'").auprc.item() == runs("alone").auprc.item()


def test_the_traceback_is_pointed_to_and_a_failed_run_is_retried(bench, runs, monkeypatch):
    outcome = bench(f"{RUN} flaky")
    traceback = Path(outcome.err.partition("Traceback: ")[2].splitlines()[0])
    assert 'raise OSError("the licence server is down")' in traceback.read_text()
    assert "faulty.py" in traceback.read_text()
    monkeypatch.setenv("MENDED", "1")
    assert bench(f"{RUN} flaky").code == 0
    assert list(runs().status) == ["ok"]
    assert not traceback.exists()


def test_a_method_that_cannot_travel_is_refused(refused):
    locked = "import threading\nLOCK = threading.Lock()\n" + Path("cheap.py").read_text()
    Path("cheap.py").write_text(locked.replace("time.sleep(self.pause)", "LOCK.locked()"))
    assert "cannot be sent to a worker" in refused(f"{RUN} centroid")
