import gzip
import io
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from targbench.datasets import DataError, describe, files, from_folder, images, load

rng = np.random.default_rng(0)


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


def cifar_archive(batches):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, records in batches.items():
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}")
            member.size = records.nbytes
            archive.addfile(member, io.BytesIO(records.tobytes()))
    return content.getvalue()


@pytest.fixture
def batches():
    records = rng.integers(256, size=(6, 10, 3073), dtype=np.uint8)
    records[:, :, 0] = np.arange(10)
    return dict(zip(images.CIFAR_BATCHES, records, strict=True))


@pytest.fixture
def put(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCH_DATA", str(tmp_path))

    def put(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            Image.fromarray(content).save(path)

    return put


def noise(*shape):
    return rng.integers(256, size=shape, dtype=np.uint8)


@pytest.mark.skipif(
    not Path(f"{images.FASHION_FILES[0].installed}.gz").exists(),
    reason="needs Debian's dataset-fashion-mnist",
)
def test_fashion_mnist_comes_from_the_system_package():
    dataset = load("fashion-mnist")
    assert (dataset.features.shape, dataset.caveat) == ((70_000, 1, 28, 28), "")
    assert set(dataset.classes[dataset.official_test].value_counts()) == {1000}
    assert dataset.classes[0] == "Ankle boot"


def test_own_copies_of_fashion_mnist_win_and_carry_a_caveat(put):
    pixels, labels = noise(10, 28, 28), np.arange(10, dtype=np.uint8)
    for file, array in zip(images.FASHION_FILES, [pixels, labels] * 2, strict=True):
        put(f"{file.path}.gz", gzip.compress(idx(array)))
    dataset = load("fashion-mnist")
    assert np.array_equal(dataset.features[10:, 0], pixels)
    assert "differs from the published" in dataset.caveat
    for damaged in (idx(labels[:9]), idx(labels + 1), idx(labels)[:-1], b"<html>"):
        put(images.FASHION_FILES[1].path, damaged)
        with pytest.raises(DataError, match="not in the published format"):
            load("fashion-mnist")


def test_cifar10_is_read_plane_by_plane_and_checked_by_its_counts(put, batches, monkeypatch):
    put("cifar10/cifar-10-binary.tar.gz", cifar_archive(batches))
    dataset = load("cifar10")
    assert dataset.official_test.tolist() == [False] * 50 + [True] * 10
    assert dataset.classes[53] == "cat"
    assert dataset.features[53, 2, 1, 5] == batches["test_batch.bin"][3, 1 + 2 * 1024 + 32 + 5]
    assert "differs from the published" in dataset.caveat
    monkeypatch.setattr(images, "CIFAR_COUNTS", (5, 1))
    assert load("cifar10").caveat == ""


def test_a_download_of_cifar10_is_kept_only_if_it_is_whole(batches, monkeypatch):
    def retrieve(url, checksum, name, folder):
        Path(folder, name).write_bytes(served)
        return Path(folder, name)

    monkeypatch.setattr("pooch.retrieve", retrieve)
    monkeypatch.setattr(images, "CIFAR_COUNTS", (5, 1))
    local = (files.Download("http://127.0.0.1/cifar"),)
    monkeypatch.setattr(images, "CIFAR_FILE", replace(images.CIFAR_FILE, downloads=local))
    whole, first_five = cifar_archive(batches), dict(list(batches.items())[:5])
    short = first_five | {"test_batch.bin": batches["test_batch.bin"][:9]}
    for served in (b"<html>", whole[:-99], cifar_archive(first_five), cifar_archive(short)):  # noqa: B007
        with pytest.raises(DataError, match=r"wrong content.*BENCH_DATA/cifar10"):
            load("cifar10")
        assert not [path for path in files.cache_folder().rglob("*") if path.is_file()]
    served = whole
    fingerprint = load("cifar10").fingerprint
    served = b""
    assert load("cifar10").fingerprint == fingerprint


def test_a_folder_has_a_class_for_each_sub_folder(put, tmp_path):
    first, second = noise(28, 28), noise(28, 28)
    put("own/train/1.PNG", first)
    put("own/Zürich/day/2.png", second.astype(np.uint16) * 257)
    for other in ("train/notes.txt", "train/._1.png", ".cache/x.png"):
        put(f"own/{other}", b"no image")
    dataset = from_folder(tmp_path / "own")
    assert (dataset.name, list(dataset.classes)) == ("own", ["Zürich", "train"])
    assert np.array_equal(dataset.features[:, 0], [second, first])
    assert (dataset.official_test, dataset.caveat) == (None, "")
    assert "1 files that are not images" in describe(dataset)


def test_a_folder_keeps_its_test_part_and_owns_up_to_lossy_and_resized_files(put, tmp_path):
    put("own/Train/good/1.jpg", noise(50, 40, 3))
    put("own/test/good/1.png", noise(20, 20))
    put("own/test/cracked/1.png", noise(32, 32, 4))
    put("own/masks/cracked/1.png", noise(32, 32))
    dataset = from_folder(tmp_path / "own")
    assert dataset.features.shape == (3, 3, 32, 32)
    assert dataset.official_test.tolist() == [False, True, True]
    assert "1 of 3 images are in a lossy format" in dataset.caveat
    assert "resized" in dataset.caveat
    assert "'masks'" in describe(dataset)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a/notes.txt", b"text", "holds no images"),
        ("loose.png", noise(8, 8), "loose.png has no class"),
        ("a/cut.png", b"\x89PNG", "cut.png as an image"),
        ("a/depth.tif", np.ones((8, 8), np.float32), "no fixed range"),
    ],
    ids=["no images", "no class", "damaged", "floats"],
)
def test_a_bad_folder_is_refused(put, tmp_path, name, content, message):
    put(f"own/{name}", content)
    with pytest.raises(DataError, match=message):
        from_folder(tmp_path / "own")
