"""A fitted method, and saving it as a folder."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from zipfile import ZipFile

import msgspec

from hbench.contract import Documents, Task
from hbench.discovery.parts import implementation
from hbench.models.archive import Members
from hbench.models.installed import Installed
from hbench.models.state import STATE, Decoder, Encoder, Member, NeedsTrust, tag_in
from hbench.stored import tag_of
from hbench.text.options import TextOptions
from hbench.text.preprocessing import Preprocessor

STATE_ZIP, OWN_FOLDER = "state.zip", "saved/"


class _State(msgspec.Struct, forbid_unknown_fields=True):
    nodes: int
    preprocessor: Any
    classifier: Any


@dataclass
class Fitted:
    """A classifier, behind any preprocessing that its parameters asked for."""

    classifier: Any
    preprocessor: Preprocessor | None
    nodes: int
    """The size of the taxonomy."""

    @classmethod
    def fit(cls, classifier: Any, text_options: dict[str, Any], task: Task) -> Self:
        preprocessor = Preprocessor(TextOptions(**text_options)) if text_options else None
        classifier.fit(preprocessor.fit(task) if preprocessor else task)
        return cls(classifier, preprocessor, len(task.taxonomy))

    def predict(self, documents: Documents) -> Any:
        made_over = self.preprocessor.transform(documents) if self.preprocessor else documents
        return self.classifier.predict(made_over)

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
            encoder.write(msgspec.structs.asdict(_State(self.nodes, self.preprocessor, stored)))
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
        return cls(classifier, decoder.decode(state.preprocessor, Preprocessor | None), state.nodes)
