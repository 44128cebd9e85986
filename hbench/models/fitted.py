"""A fitted method, and saving it as a folder."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Self
from zipfile import ZipFile

import msgspec
import numpy as np

from hbench.contract import RANKED, Documents, Task
from hbench.discovery.parameters import Thresholds
from hbench.discovery.parts import implementation
from hbench.labels import Labels, are_sets, label_matrix
from hbench.models.answers import Answer, checked_answer
from hbench.models.archive import Members
from hbench.models.cut import Cut
from hbench.models.holding_out import held_out
from hbench.models.installed import Installed
from hbench.models.state import STATE, Decoder, Encoder, Member, NeedsTrust, tag_in
from hbench.stored import tag_of
from hbench.text.options import TextOptions
from hbench.text.preprocessing import Preprocessor
from hbench.workers.meter import off_the_clock

STATE_ZIP, OWN_FOLDER = "state.zip", "saved/"
_NEGLIGIBLE_SHARE = 0.03


class _State(msgspec.Struct, forbid_unknown_fields=True):
    nodes: int
    preprocessor: Any
    classifier: Any
    sets: bool = False
    depth: Annotated[int, msgspec.Meta(ge=1)] = RANKED
    cut: Cut | None = None


@dataclass
class Fitted:
    """A classifier, behind any preprocessing that its parameters asked for.

    On sets of labels it also cuts the rankings, in the same way for every method.
    """

    classifier: Any
    preprocessor: Preprocessor | None
    nodes: int
    """The size of the taxonomy."""
    sets: bool = False
    depth: int = RANKED
    cut: Cut | None = None

    @classmethod
    def fit(
        cls,
        build: Callable[[], Any],
        text_options: dict[str, Any],
        task: Task,
        thresholds: Thresholds | None = "global",
    ) -> Self:
        """`build` makes a new classifier. Without `thresholds`, no cut is learned."""
        if not (are_sets(task.labels) and thresholds):
            return cls._uncut(build(), text_options, task)
        rest, held = held_out(task)
        fitted, cut = cls._uncut(build(), text_options, rest), None
        assert isinstance(held.documents, Documents)
        if len(held) and (answer := fitted.answer(held.documents)).sizes is None:
            truth = label_matrix(held.labels, fitted.nodes)
            cut = Cut.fit(answer.ranking, truth, thresholds, task.label_matrix)
        if len(rest.documents) < (1 - _NEGLIGIBLE_SHARE) * len(task.documents):
            del fitted, rest  # Or both would count towards the peak of memory.
            fitted = cls._uncut(build(), text_options, task)
        fitted.cut = cut
        return fitted

    @classmethod
    def _uncut(cls, classifier: Any, text_options: dict[str, Any], task: Task) -> Self:
        preprocessor = Preprocessor(TextOptions(**text_options)) if text_options else None
        given = preprocessor.fit(task) if preprocessor else task
        takes_sets = getattr(classifier, "multilabel", False)
        classifier.fit(given if takes_sets else given.once_for_each_label())
        return cls(classifier, preprocessor, len(task.taxonomy), are_sets(task.labels), task.depth)

    def answer(self, documents: Documents) -> Answer:
        """Raises `BadAnswer` if the method breaks the contract."""
        count = len(documents)
        made_over = self.preprocessor.transform(documents) if self.preprocessor else documents
        given = self.classifier.predict(made_over)
        with off_the_clock("io"):
            return checked_answer(given, count, self.nodes, self.depth, self.sets)

    def chosen(self, answer: Answer) -> Labels:
        """The best node or, on sets, those that the method or else the cut chooses."""
        if not self.sets:
            return answer.ranking.nodes[:, 0]
        chosen = self.cut.chosen(answer) if self.cut else answer.selected
        return label_matrix(np.where(chosen, answer.ranking.nodes, -1), self.nodes)

    def save(self, constructor: Any, folder: Path) -> int:
        """As typed state, or else by the method's own `save`, or else by pickle.

        Returns the size in bytes.
        """
        method, classifier = implementation(constructor), self.classifier
        folder.mkdir()
        with ZipFile(folder / STATE_ZIP, "w") as archive:
            encoder = Encoder(archive)
            if tag_of(method) and type(classifier) is method:
                stored = classifier
            elif hasattr(method, "save") and hasattr(method, "load"):
                (folder / OWN_FOLDER).mkdir()
                classifier.save(folder / OWN_FOLDER)
                stored = {"tag": "$folder", "member": OWN_FOLDER}
            else:
                stored = encoder.pickled(classifier)
            state = _State(self.nodes, self.preprocessor, stored, self.sets, self.depth)
            encoder.write(msgspec.structs.asdict(state) | {"cut": self.cut and asdict(self.cut)})
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())

    @classmethod
    def load(cls, constructor: Any, folder: Path) -> Self:
        """What `save` has just written, which is trusted."""
        with ZipFile(folder / STATE_ZIP) as archive:
            members = Members(archive)
            state = json.loads(members.read(STATE))
            return cls.decode(state, members, constructor, folder.joinpath, trust=True)

    @classmethod
    def decode(
        cls,
        fields: Any,
        members: Members,
        constructor: Any,
        own_folder: Callable[[str], Path],
        trust: bool,
        installed: Installed | None = None,
    ) -> Self:
        state, method = msgspec.convert(fields, _State), implementation(constructor)
        decoder = Decoder(members, state.nodes, trust, installed)
        if tag_in(state.classifier) == "$pickle":
            classifier = decoder.unpickled(state.classifier)
        elif tag_in(state.classifier) == "$folder":
            if not trust:
                raise NeedsTrust
            classifier = method.load(own_folder(msgspec.convert(state.classifier, Member).member))
        elif tag_of(method):
            classifier = decoder.decode(state.classifier, method)
        else:
            raise ValueError("the installed method does not read typed state")
        preprocessor = decoder.decode(state.preprocessor, Preprocessor | None)
        return cls(classifier, preprocessor, state.nodes, state.sets, state.depth, state.cut)
