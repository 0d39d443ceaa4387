"""DPLAN: a Q-network walks over the training rows, calling each one normal (0) or anomalous (1)."""

from functools import partial

import torch
from sklearn.ensemble import IsolationForest
from torch import Tensor

from targbench.methods import Card, Integers, LogUniform, Uniform, register
from targbench.methods.interface.parameters import Count, Natural, NonNegative, Positive, Share
from targbench.methods.training import (
    MLP,
    DeepDetector,
    RMSprop,
    Training,
    drawn,
    in_chunks,
    replayed,
)

CARD = Card(
    title="DPLAN",
    citation='Pang, van den Hengel, Shen, Cao, "Toward deep supervised anomaly detection: '
    'reinforcement learning from partially labeled anomaly data", KDD 2021',
    summary="Deep Q-learning, rewarded for flagging labelled anomalies and for visiting rows that "
    "an isolation forest finds unusual.",
    supervision="anomalies",
    deviations=(
        "Ten walkers step side by side and share each draw of 1,000 candidates; the numbers of "
        "steps and updates are the paper's. `walkers=1` is its single walk.",
        "The forest is not refitted during the warm-up, in which the network does not change.",
        "RMSprop adds 0.1 outside the square root, where TensorFlow adds 0.01 inside.",
    ),
    unverified=(
        "Neither the paper's body nor its authors' code was available. The settings are those of "
        "a third-party implementation (lflfdxfn/DPLAN-Implementation).",
        "At its rate the weights never settle, and the last ones are kept: on NSL-KDD the AUPRC "
        "swings between 0.62 and 0.85 over one fit's episodes, so a mean of few seeds can "
        "fall well under the 0.832 of TargAD's Table II. `lr=5e-5` gives a steady 0.81.",
    ),
    space={
        "lr": LogUniform(5e-5, 2e-3),
        "l2": LogUniform(1e-5, 0.1),
        "hidden": Integers(10, 100),
        "discount": Uniform(0.1, 0.99),
    },
    cost=0.5,
)


def reward(is_labeled: Tensor, actions: Tensor, intrinsic: Tensor) -> Tensor:
    """+1 for flagging a labelled anomaly, 0 for passing an unlabelled row, otherwise -1."""
    return torch.where(actions == is_labeled, actions, -1) + intrinsic


def intrinsic_rewards(embeddings: Tensor, trees: int) -> Tensor:
    """Isolation scores, scaled to [0, 1]."""
    rows = embeddings.cpu().numpy()
    forest = IsolationForest(n_estimators=trees, random_state=int(torch.randint(2**31, ())))
    scores = torch.tensor(-forest.fit(rows).score_samples(rows)).to(embeddings)
    return (scores - scores.min()) / (scores.max() - scores.min()).clamp(min=1e-12)


def choose_candidates(current: Tensor, candidates: Tensor, actions: Tensor) -> Tensor:
    """For each walker, the nearest candidate after action 1 and the farthest after action 0."""
    return (torch.cdist(current, candidates) * (1 - 2 * actions[:, None])).argmax(1)


def exploration(step: int, annealing_steps: int) -> float:
    return max(1 - 0.9 * step / annealing_steps, 0.1)


def future_value(q: Tensor, discount: float) -> Tensor:
    return discount * q.amax(1)


def q_loss(taken: Tensor, targets: Tensor, q: Tensor) -> Tensor:
    """Half the mean squared error of the actions taken, which `taken` marks one-hot."""
    return 0.5 * ((q - targets) * taken).square().sum(1).mean()


def q_slope(taken: Tensor, targets: Tensor, q: Tensor) -> Tensor:
    """The gradient of `q_loss` for q, which it overwrites. Autograd would double a step's time."""
    return q.sub_(targets).mul_(taken).div_(len(q))


class Walk:
    """The environment and the replay memory. A state is a row's number."""

    def __init__(self, run: Training, net: MLP, capacity: int, candidates: int) -> None:
        self.net, self.candidates = net, candidates
        self.U, self.A = run.unlabeled, run.labeled
        self.rows = torch.cat([self.U, self.A])
        self.moves = torch.empty(capacity, 3, dtype=torch.int64, device=run.device)
        self.rewards, self.steps = torch.empty(capacity, device=run.device), 0

    def step(self, states: Tensor, epsilon: float, intrinsic: Tensor) -> Tensor:
        """Act once from each of `states`, remember it, and give the next states."""
        x, count = self.rows.index_select(0, states), len(states)
        explores, guesses, jumps = torch.rand(3, count, device=x.device)
        with torch.no_grad():
            actions = torch.where(explores < epsilon, guesses < 0.5, self.net.exact(x).argmax(1))
        candidates = drawn(self.U, self.candidates, 1)[0]
        embedded = self.net.first_hidden(self.rows.index_select(0, candidates))
        explored = candidates[choose_candidates(self.net.first_hidden(x), embedded, actions)]
        following = torch.where(jumps < 0.5, len(self.U) + drawn(self.A, count, 1)[0], explored)
        new = slice(self.steps, self.steps + count)
        self.moves[new] = torch.stack([states, actions, following], 1)
        self.rewards[new] = reward(states >= len(self.U), actions, intrinsic[states])
        self.steps += count
        return following

    def replay(self, values: Tensor, size: int, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """`count` batches of rows, one-hot actions, and targets: reward + the next row's value."""
        picked = drawn(self.moves[: self.steps], size, count)
        states, actions, following = self.moves[picked].unbind(2)
        targets = self.rewards[picked] + values[following]
        x = self.rows.index_select(0, states.flatten()).view(count, size, -1)
        return x, torch.stack([1 - actions, actions], 2).float(), targets[..., None]


@register("dplan", CARD)
class DPLAN(DeepDetector):
    hidden: Count = 20
    discount: Share = 0.99
    l2: NonNegative = 0.01
    lr: Positive = 2.5e-4
    warmup_episodes: Natural = 5
    episodes: Count = 10
    episode_steps: Count = 2000
    target_every: Count = 10_000
    walkers: Count = 10
    candidates: Count = 1000
    trees: Count = 100
    batch_size: Count = 32

    def _train(self, run: Training) -> None:
        net = self.net_ = run.mlp(run.width, self.hidden, 2, init="glorot")
        optimizer = RMSprop(net, self.lr, eps=0.1, momentum=0.95)
        total = (self.warmup_episodes + self.episodes) * self.episode_steps
        walk, copies = Walk(run, net, total, self.candidates), -1
        decay = torch.zeros_like(net.flat.data)  # Times the weights: the penalty's gradient.
        net.layers(decay)[0].weight.fill_(2 * self.l2)

        @replayed(optimizer)
        def step(x: Tensor, taken: Tensor, targets: Tensor) -> None:
            gradient = net.gradient(x, partial(q_slope, taken, targets))
            optimizer.descend(gradient.addcmul_(decay, net.flat.data))

        for episode in range(1 - self.warmup_episodes, self.episodes + 1):
            if episode > 1 or not walk.steps:
                intrinsic = intrinsic_rewards(net.first_hidden(walk.rows), self.trees)
            states = drawn(run.unlabeled, self.walkers, 1)[0]
            for done in range(0, self.episode_steps, self.walkers):
                if walk.steps // self.target_every > copies:
                    # All that is ever asked of the target network, computed when it is copied.
                    values = future_value(in_chunks(net, walk.rows, net), self.discount)
                    copies = walk.steps // self.target_every
                epsilon = exploration(walk.steps, max(total // 3, 1))
                states = walk.step(states[: self.episode_steps - done], epsilon, intrinsic)
                if episode > 0:
                    batches = walk.replay(values, self.batch_size, len(states))
                    for batch in zip(*batches, strict=True):
                        step(*batch)
            if episode > 0:
                x, taken, targets = walk.replay(values, self.episode_steps, 1)
                run.report(episode, float(q_loss(taken[0], targets[0], in_chunks(net, x[0], net))))

    def _score(self, x: Tensor) -> Tensor:
        return self.net_.exact(x)[:, 1]
