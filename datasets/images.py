"""Fashion-MNIST and CIFAR-10. Every class counts as normal until a protocol chooses one."""

import io
import tarfile
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from targbench.datasets.assembly import assemble
from targbench.datasets.dataset import Dataset
from targbench.datasets.entry import Entry, caveat_of
from targbench.datasets.files import Download, PublishedFile, fetch

Bytes = NDArray[np.uint8]
Part = tuple[Bytes, Bytes]
"""Images as (n, c, h, w), and their labels."""

FASHION_CLASSES = (
    *("T-shirt", "Trouser", "Pullover", "Dress", "Coat"),
    *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
)
FASHION_FILES = tuple(
    PublishedFile(
        f"fashion-mnist/{name}",
        sha256,
        (Download(f"http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/{name}.gz", md5),),
        installed=f"/usr/share/datasets/fashion-mnist/{name}",  # Debian's dataset-fashion-mnist.
    )
    for name, sha256, md5 in (
        (
            "train-images-idx3-ubyte",
            "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
            "md5:8d4fb7e6c68d591d4c3dfef9ec88bf0d",
        ),
        (
            "train-labels-idx1-ubyte",
            "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
            "md5:25c81989df183df01b3e8a0aad5dffbe",
        ),
        (
            "t10k-images-idx3-ubyte",
            "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
            "md5:bef4ecab320f06d8554ea6380940ec79",
        ),
        (
            "t10k-labels-idx1-ubyte",
            "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
            "md5:bb300cfdad3c16e7a12a480ee83cd310",
        ),
    )
)

CIFAR_CLASSES = (
    *("airplane", "automobile", "bird", "cat", "deer"),
    *("dog", "frog", "horse", "ship", "truck"),
)
CIFAR_BATCHES = (*(f"data_batch_{number}.bin" for number in range(1, 6)), "test_batch.bin")
CIFAR_COUNTS = (5000, 1000)
"""Training and test images of each class."""


def _idx(content: bytes, dimensions: int) -> Bytes:
    if content[:4] != bytes([0, 0, 8, dimensions]):
        raise ValueError(f"not an IDX file of bytes in {dimensions} dimensions")
    shape = np.frombuffer(content, ">u4", dimensions, offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + 4 * dimensions).reshape(shape)


def _fashion_mnist(name: str) -> Dataset:
    copies = [fetch(file) for file in FASHION_FILES]
    parts = [
        (_idx(images.content, 3)[:, None], _idx(labels.content, 1))
        for images, labels in (copies[:2], copies[2:])
    ]
    return _joined(name, parts, FASHION_CLASSES, caveat_of(*copies))


def _cifar_parts(content: bytes) -> list[Part]:
    """A record is a label, then the red, green and blue planes of 32 x 32 bytes."""
    batches = []
    try:
        with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
            for batch in CIFAR_BATCHES:
                member = archive.extractfile(f"cifar-10-batches-bin/{batch}")
                if member is None:
                    raise ValueError(f"{batch} is not a file")
                batches.append(np.frombuffer(member.read(), np.uint8).reshape(-1, 1 + 3 * 32 * 32))
    except (tarfile.TarError, KeyError) as error:
        raise ValueError(f"not the archive of the binary version: {error}") from error
    parts = np.concatenate(batches[:-1]), batches[-1]
    return [(records[:, 1:].reshape(-1, 3, 32, 32), records[:, 0]) for records in parts]


def _is_whole_cifar(content: bytes) -> bool:
    try:
        counts = [np.bincount(labels).tolist() for _, labels in _cifar_parts(content)]
    except ValueError:
        return False
    return counts == [[count] * len(CIFAR_CLASSES) for count in CIFAR_COUNTS]


CIFAR_FILE = PublishedFile(
    "cifar10/cifar-10-binary.tar",
    None,
    (Download("https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz"),),
    recognizes=_is_whole_cifar,
)


def _cifar10(name: str) -> Dataset:
    copy = fetch(CIFAR_FILE)
    return _joined(name, _cifar_parts(copy.content), CIFAR_CLASSES, copy.caveat)


def _joined(name: str, parts: Sequence[Part], classes: Sequence[str], caveat: str) -> Dataset:
    for images, labels in parts:
        if len(images) != len(labels) or labels.max(initial=0) >= len(classes):
            raise ValueError(f"each image needs one label from 0 to {len(classes) - 1}")
    return assemble(
        name,
        np.concatenate([images for images, _ in parts]),
        np.array(classes)[np.concatenate([labels for _, labels in parts])],
        normal=classes,
        targets=(),
        official_test=np.repeat([False, True], [len(labels) for _, labels in parts]),
        caveat=caveat,
    )


ENTRIES = (
    Entry(
        name="fashion-mnist",
        summary="70,000 grey images of clothes, 28 x 28, in ten classes",
        credit="Xiao, Rasul, Vollgraf (2017), Zalando SE",
        terms="MIT",
        kind="images",
        build=_fashion_mnist,
    ),
    Entry(
        name="cifar10",
        summary="60,000 colour photographs, 32 x 32, in ten classes. The archive is checked by "
        "its structure and class counts, not by a checksum",
        credit='Krizhevsky, "Learning multiple layers of features from tiny images" (2009)',
        terms="No formal licence is known",
        kind="images",
        build=_cifar10,
    ),
)
