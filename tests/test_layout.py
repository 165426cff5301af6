"""The promises of docs/architecture.md."""

import ast
import re
from collections import Counter
from pathlib import Path

import mien
from mien.output.tables import events, frames

SOURCE = Path(mien.__file__).parent
MODULES = [path for path in SOURCE.rglob("*.py") if path.name != "__init__.py"]


def test_no_folder_is_crowded_and_no_two_classes_share_a_name():
    assert max(Counter(path.parent for path in MODULES).values()) <= 15
    trees = [ast.parse(path.read_text("utf-8")) for path in MODULES]
    names = Counter(n.name for tree in trees for n in tree.body if isinstance(n, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_dir_lists_the_public_names():
    assert {"Tracker", "Face", "Gallery", "track", "find_events"} <= set(dir(mien))
    assert all(getattr(mien, name) for name in mien.__all__)


def test_the_manual_describes_every_column():
    manual = (Path(__file__).parents[1] / "docs/columns.md").read_text("utf-8")
    for column in (*frames.COLUMNS, *events.COLUMNS):
        either_eye = re.sub("left|right", "<eye>", column.name)
        assert f"`{column.name}`" in manual or f"`{either_eye}`" in manual
