"""TargAD on torch's stock parts: float32, `nn.Sequential`, `torch.optim.Adam`, autograd.

It has the networks, epochs and batches of `targad`, so their times are those of equal work.
"""

from itertools import pairwise

import torch
from sklearn.cluster import MiniBatchKMeans
from torch import nn


def network(*blocks):
    """ReLU within a block of widths, and none between blocks."""
    layers = []
    for widths in blocks:
        for shape in pairwise(widths):
            layers += [nn.Linear(*shape), nn.ReLU()]
            nn.init.xavier_uniform_(layers[-2].weight)
        layers.pop()
    return nn.Sequential(*layers)


def train(net, lr, count, size, loss, after_epoch=lambda: None):
    optimizer = torch.optim.Adam(net.parameters(), lr, weight_decay=1e-6)
    for _ in range(30):
        for batch in torch.randperm(count).split(size)[: count // size]:
            optimizer.zero_grad()
            loss(batch).backward()
            optimizer.step()
        after_epoch()


def cluster_errors(cluster, labeled):
    rows, d = torch.cat([cluster, labeled]), cluster.shape[1]
    net = network((d, 500, 256, 64), (64, 256, 500, d))

    def errors(x):
        return (net(x) - x).square().sum(1)

    def loss(batch):
        return errors(rows[batch]).pow(torch.where(batch < len(cluster), 1.0, -1.0)).mean()

    train(net, 1e-4, len(rows), 256, loss)
    with torch.no_grad():
        return errors(cluster)


def reversed_scale(values):
    return 1 - (values - values.min()) / (values.max() - values.min())


class Yardstick:
    def __init__(self, random_state):
        self.random_state = random_state

    def fit(self, X, y):
        torch.manual_seed(self.random_state)
        U, L, classes = (torch.from_numpy(part) for part in (X[y == 0], X[y > 0], y[y > 0] - 1))
        m = self.m = int(y.max())
        kmeans = MiniBatchKMeans(5, n_init=42, batch_size=256, random_state=self.random_state)
        clusters, errors = torch.from_numpy(kmeans.fit_predict(U.numpy())).long(), U[:, 0].clone()
        for cluster in range(5):
            errors[clusters == cluster] = cluster_errors(U[clusters == cluster], L)
        A, N = errors.argsort(descending=True).tensor_split([len(U) // 20])
        weights, candidates = reversed_scale(errors[A]), U[A]
        normals, normal_classes = U[N], m + clusters[N]
        net = self.net = network((X.shape[1], 256, 64), (64, 32, m + 5))

        def loss(batch):
            few, some = torch.randint(len(L), (32,)), torch.randint(len(A), (32,))
            log_p = net(torch.cat([normals[batch], L[few]])).log_softmax(1)
            fit = nn.functional.nll_loss(log_p, torch.cat([normal_classes[batch], classes[few]]))
            exposure = weights[some] * net(candidates[some]).log_softmax(1)[:, :m].mean(1)
            return fit - 0.1 * exposure.mean() - (log_p.exp() * log_p).sum(1).mean()

        @torch.no_grad()
        def reweigh():
            weights[:] = reversed_scale(net(candidates).softmax(1).amax(1))

        train(net, 1e-5, len(N), 128, loss, reweigh)
        return self

    @torch.no_grad()
    def decision_function(self, X):
        return self.net(torch.from_numpy(X)).double().log_softmax(1)[:, : self.m].amax(1).numpy()
