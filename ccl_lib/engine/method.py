"""The interface between the training loop and a method."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ccl_lib.engine.encoder import Encoder
from ccl_lib.engine.history import History
from ccl_lib.engine.settings import Settings
from ccl_lib.engine.task import Batch, Task
from ccl_lib.model import Classifier, FeatureBody, NormalisedHead, pooler_head
from ccl_lib.support.arguments import check_fields


@dataclass
class Losses:
    """The outcome of one batch. The loop minimises `total` and logs the rest.

    Args:
        total: the number to minimise.
        logits: [N, classes], for the training error.
        ce, contrastive: the parts of `total`.
        positives: bool [N, N], the mined ones.
        extra: any other numbers to log, by name.

    Example:
        >>> ce = torch.tensor(0.5)
        >>> Losses(ce, torch.eye(2), ce).log(labels=torch.tensor([0, 0]))["train_error"]
        0.5
    """

    total: Tensor
    logits: Tensor
    ce: Tensor
    contrastive: Tensor | None = None
    positives: Tensor | None = None  # mined ones only: a post's own view is not counted
    extra: dict[str, Tensor] = field(default_factory=dict)

    @torch.no_grad()
    def log(self, labels: Tensor) -> dict[str, float]:
        zero = self.total.new_zeros(())
        counts = zero if self.positives is None else self.positives.sum(dim=1).float()
        values = {
            "loss": self.total,
            "ce_loss": self.ce,
            "contrastive_loss": zero if self.contrastive is None else self.contrastive,
            "train_error": (self.logits.argmax(dim=1) != labels).float().mean(),
            "anchors_with_positive": (counts > 0).float().mean(),
            "positives_per_anchor": counts.mean(),
            **self.extra,
        }
        return dict(zip(values, torch.stack(list(values.values())).tolist(), strict=True))


@dataclass
class Method(ABC):
    """A way to train. Its dataclass fields are its options; only `loss` must be written.

    `fit` runs the loop, which calls `prepare`, `build_model`, then `batches` each epoch with
    `loss` and `after_step` on every batch, and at last `after_training`. An option whose type is
    from `ccl_lib.support.arguments`, such as `Share` or `Count`, is checked.

    Example:
        >>> from ccl_lib import CCLClassifier
        >>> from torch.nn import functional as F
        >>> @dataclass
        ... class Smoothed(Method):
        ...     smoothing: float = 0.1
        ...
        ...     def loss(self, model, batch):
        ...         logits, _ = model(batch.inputs)
        ...         ce = F.cross_entropy(logits, batch.labels, label_smoothing=self.smoothing)
        ...         return Losses(total=ce, logits=logits, ce=ce)
        >>> texts, labels = ["A lovely meal.", "A dreadful meal."] * 20, ["good", "bad"] * 20
        >>> CCLClassifier(Smoothed, epochs=10).fit(texts, labels).score(texts, labels)
        1.0
    """

    title: ClassVar[str] = ""  # its name in tables and figures
    defaults: ClassVar[dict[str, Any]] = {}  # this method's own defaults for `Settings`
    needs_all_layers: ClassVar[bool] = False  # True if it works on tokens, and not on h alone
    trains_on_dev: ClassVar[bool] = False  # True if its dev score flatters it
    holds_dev_back: ClassVar[bool] = True  # False if, given no dev set, it trains on every row
    uses_loop: ClassVar[bool] = True  # False if its `fit` has no use for epochs, batches and rates

    # A method whose `build_model` makes another network says here how that is saved.
    network: ClassVar[type[nn.Module]] = Classifier
    extra_encoders: ClassVar[tuple[str, ...]] = ()  # folders for its other pretrained models
    training_only: ClassVar[tuple[str, ...]] = ()  # submodules that predicting does not need

    def __post_init__(self) -> None:
        check_fields(self)

    def full_title(self) -> str:
        """The title, with any option that makes it another row of a table."""
        return self.title or type(self).__name__

    def columns(self) -> tuple[str, ...]:
        """The keywords of `fit` that it reads from `task.train.columns`, such as "groups".

        Example:
            >>> from ccl_lib.methods.ce import CrossEntropy
            >>> from ccl_lib import CCLClassifier
            >>> texts, labels = ["A lovely meal.", "A dreadful meal."] * 20, ["good", "bad"] * 20
            >>> class Mine(CrossEntropy):
            ...     def columns(self):
            ...         return ("lengths",)
            >>> clf = CCLClassifier(Mine, epochs=10).fit(texts, labels, lengths=map(len, texts))
            >>> clf.columns_used()
            ('lengths',)
        """
        return ()

    def balances_classes(self) -> bool:
        """Whether training already treats every class as equally common."""
        return False

    def validate(self, settings: Settings) -> None:
        """Raise ValueError, before any slow work, if the method cannot run with these settings.

        Args:
            settings: those of the run, with every default filled in.

        Example:
            >>> from ccl_lib.methods.peace import PEACE
            >>> PEACE().validate(Settings(trainable_layers=0))
            Traceback (most recent call last):
            ValueError: PEACE needs trainable_layers='all'
        """
        if settings.read_whole and self.defaults.get("read_whole") is False:
            raise ValueError(f"{self.full_title()} weighs one window's tokens: drop read_whole")
        if self.needs_all_layers and settings.trainable_layers != "all":
            raise ValueError(f"{type(self).__name__} needs trainable_layers='all'")

    def fit(self, task: Task) -> tuple[nn.Module, History]:
        """The trained model and its log. A method that needs no loop replaces this.

        Args:
            task: the posts, the encoder and the settings.

        Example:
            >>> from ccl_lib.methods.logistic import Logistic
            >>> from ccl_lib import CCLClassifier
            >>> texts, labels = ["A lovely meal.", "A dreadful meal."] * 20, ["good", "bad"] * 20
            >>> class Mine(Logistic):
            ...     def fit(self, task):
            ...         task.train = task.train.subset(list(range(10)))
            ...         return super().fit(task)
            >>> CCLClassifier(Mine).fit(texts, labels).class_counts_.tolist()
            [5, 5]
        """
        from ccl_lib.engine.training import train  # The loop imports this file.

        return train(self, task)

    def prepare(self, task: Task) -> None:  # noqa: B027 (optional hook)
        """Work before training, such as making views or training a first model.

        Args:
            task: the posts, the encoder and the settings.

        Example:
            >>> from ccl_lib.methods.ce import CrossEntropy
            >>> from ccl_lib import CCLClassifier
            >>> texts, labels = ["A lovely meal.", "A dreadful meal."] * 20, ["good", "bad"] * 20
            >>> class Mine(CrossEntropy):
            ...     def prepare(self, task):
            ...         task.notes["rows"] = len(task.train)
            >>> clf = CCLClassifier(Mine, epochs=10).fit(texts, labels)
            >>> clf.notes_["rows"]
            40
        """

    def build_model(self, task: Task) -> nn.Module:
        """A module from a list of posts to (logits, h). Any layers added to it are trained.

        Args:
            task: the posts, the encoder and the settings.

        Example:
            >>> from ccl_lib.methods.ce import CrossEntropy
            >>> from ccl_lib import CCLClassifier
            >>> texts, labels = ["A lovely meal.", "A dreadful meal."] * 20, ["good", "bad"] * 20
            >>> class Mine(CrossEntropy):
            ...     def build_model(self, task):
            ...         body = FeatureBody(torch.stack(task.train.inputs), width=8)
            ...         return Classifier(body, nn.Linear(8, 2))
            >>> clf = CCLClassifier(Mine, epochs=10).fit(texts, labels)
            >>> clf.transform(texts).shape
            (40, 8)
        """
        return new_classifier(task.encoder, task.settings.head, task.classes, task.train.inputs)

    @classmethod
    def pretrained_parts(cls, model: Any, encoder: Encoder) -> list[Any]:
        """The Hugging Face models to save: the encoder as trained, then `extra_encoders`."""
        return [(encoder.fixed_body if encoder.frozen else model.body).transformer]

    @classmethod
    def rebuild(
        cls, encoder: Encoder, extra_folders: list[str], weights: dict[str, Tensor], classes: int
    ) -> nn.Module:
        """A `network` round the saved encoder, of the right shape to take the saved `weights`."""
        features = [weights["body.mean"]] if encoder.frozen else []
        return new_classifier(encoder, encoder.settings.head, classes, features)

    def batches(self, task: Task, random: np.random.Generator) -> list[Batch]:
        """One epoch, as many batches each time. By default the last few rows are dropped.

        Args:
            task: the posts, the encoder and the settings.
            random: a generator for this epoch. Draw from no other, or the run cannot be
                repeated.

        Example:
            >>> from ccl_lib.methods.ce import CrossEntropy
            >>> from ccl_lib import CCLClassifier
            >>> texts, labels = ["A lovely meal.", "A dreadful meal."] * 20, ["good", "bad"] * 20
            >>> class Mine(CrossEntropy):
            ...     def batches(self, task, random):
            ...         return 2 * super().batches(task, random)
            >>> clf = CCLClassifier(Mine, epochs=10).fit(texts, labels)
            >>> len(clf.steps_)
            20
        """
        order = self.order(task, random)
        size = min(task.settings.batch_size, len(order))
        whole = order[: len(order) // size * size].reshape(-1, size)
        return [self.make_batch(task, rows) for rows in whole.tolist()]

    def order(self, task: Task, random: np.random.Generator) -> NDArray[np.int64]:
        """The rows of one epoch. By default each comes once, shuffled.

        Args:
            task: the posts, the encoder and the settings.
            random: a generator for this epoch. Draw from no other, or the run cannot be
                repeated.

        Example:
            >>> from ccl_lib.methods.ce import CrossEntropy
            >>> from ccl_lib import CCLClassifier
            >>> texts, labels = ["A lovely meal.", "A dreadful meal."] * 20, ["good", "bad"] * 20
            >>> class Mine(CrossEntropy):
            ...     def order(self, task, random):
            ...         return random.choice(len(task.train), size=96)
            >>> clf = CCLClassifier(Mine, epochs=10).fit(texts, labels)
            >>> len(clf.steps_)
            30
        """
        return random.permutation(len(task.train))

    def make_batch(self, task: Task, rows: list[int]) -> Batch:
        index = torch.tensor(rows)
        labels = task.train.labels[index].to(task.encoder.device)
        return Batch(index, [task.train.inputs[row] for row in rows], labels)

    @abstractmethod
    def loss(self, model: nn.Module, batch: Batch) -> Losses:
        """Run the model on the batch and say what to minimise.

        Args:
            model: the network that is being trained. It maps a list of inputs to (logits, h).
            batch: its `inputs`, `labels`, `rows` in the training set, and any `views`.

        Example:
            >>> from ccl_lib.methods.ce import CrossEntropy
            >>> from ccl_lib import CCLClassifier
            >>> texts, labels = ["A lovely meal.", "A dreadful meal."] * 20, ["good", "bad"] * 20
            >>> class Mine(CrossEntropy):
            ...     def loss(self, model, batch):
            ...         logits, h = model(batch.inputs)
            ...         ce, size = self.cross_entropy(logits, batch), h.square().mean()
            ...         return Losses(ce + 0.1 * size, logits, ce, extra={"size": size})
            >>> clf = CCLClassifier(Mine, epochs=10).fit(texts, labels)
            >>> "size" in clf.history_[0]
            True
        """

    def after_step(self, model: nn.Module) -> None:  # noqa: B027 (optional hook)
        """Called after each update of the weights.

        Args:
            model: the network that is being trained.

        Example:
            >>> from ccl_lib.methods.ce import CrossEntropy
            >>> from ccl_lib import CCLClassifier
            >>> texts, labels = ["A lovely meal.", "A dreadful meal."] * 20, ["good", "bad"] * 20
            >>> class Mine(CrossEntropy):
            ...     steps = 0
            ...
            ...     def after_step(self, model):
            ...         self.steps += 1
            >>> clf = CCLClassifier(Mine, epochs=10).fit(texts, labels)
            >>> clf.method_.steps
            10
        """

    def after_training(self, model: nn.Module, task: Task) -> None:  # noqa: B027 (optional hook)
        """Called once, on the model of the best epoch.

        Args:
            model: the network that is being trained.
            task: the posts, the encoder and the settings.

        Example:
            >>> from ccl_lib.methods.ce import CrossEntropy
            >>> from ccl_lib import CCLClassifier
            >>> texts, labels = ["A lovely meal.", "A dreadful meal."] * 20, ["good", "bad"] * 20
            >>> class Mine(CrossEntropy):
            ...     def after_training(self, model, task):
            ...         model.head.bias.data.zero_()
            >>> clf = CCLClassifier(Mine, epochs=10).fit(texts, labels)
            >>> clf.model_.head.bias.tolist()
            [0.0, 0.0]
        """

    def state_dict(self) -> dict[str, Any]:
        """The tensors that change from step to step, so that a killed run can resume.

        Example:
            >>> from ccl_lib.methods.groupdro import GroupDRO
            >>> from ccl_lib import CCLClassifier
            >>> texts, labels = ["A lovely meal.", "A dreadful meal."] * 20, ["good", "bad"] * 20
            >>> list(CCLClassifier(GroupDRO, epochs=10).fit(texts, labels).method_.state_dict())
            ['log_weights']
        """
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def passes(self, epochs: int) -> float:
        """How many times training encodes each post, for estimates of time."""
        return epochs


def new_classifier(encoder: Encoder, head: str, classes: int, inputs: list[Tensor]) -> Classifier:
    """The usual network. On frozen features, `inputs` are those that it standardises by."""
    body: Any = FeatureBody(torch.stack(inputs)) if encoder.frozen else encoder.new_body()
    if head == "normalised":
        return Classifier(body, NormalisedHead(body.width, classes))
    if encoder.frozen:
        return Classifier(body, nn.Linear(body.width, classes))
    return Classifier(body, pooler_head(body, classes))
