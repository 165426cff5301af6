from pathlib import Path

import pytest

from mien.errors import OutputError
from mien.output.files import ResultFiles
from mien.output.records import Origin

SUFFIXES = (".csv", ".json")
CLIP = Origin("here", "pictures")


def write(folder, text, origin=CLIP, job="job"):
    with ResultFiles(folder / "a", SUFFIXES, origin) as files:
        for suffix in SUFFIXES:
            files.write(suffix, [text])
        files.commit(job)
    return files


def contents(folder):
    return [path.read_text() for path in sorted(folder.glob("a.*"))]


@pytest.mark.parametrize("again", [CLIP, Origin("moved", "pictures")])
def test_the_same_input_replaces_its_results(tmp_path, again):
    write(tmp_path, "old")
    write(tmp_path, "new", again)
    assert contents(tmp_path) == ["new", "new"]


@pytest.mark.parametrize("other", [Origin("here", "other pictures"), None])
def test_another_input_does_not(tmp_path, other):
    write(tmp_path, "old")
    with pytest.raises(OutputError, match="another input"):
        write(tmp_path, "new", other)
    assert contents(tmp_path) == ["old", "old"]


@pytest.mark.parametrize("edited", [False, True])
def test_a_users_file_is_never_replaced(tmp_path, edited):
    if edited:
        write(tmp_path, "old")
    (tmp_path / "a.json").write_text("labels")
    with pytest.raises(OutputError, match=r"a\.json: not replaced"):
        write(tmp_path, "new")
    assert contents(tmp_path) == ["old"] * edited + ["labels"]


def test_a_file_that_appears_during_the_work_is_not_replaced(tmp_path):
    with ResultFiles(tmp_path / "a", [".csv"], CLIP) as files:
        files.write(".csv", ["new"])
        (tmp_path / "a.csv").write_text("labels")
        with pytest.raises(OutputError):
            files.commit()


def test_a_stop_between_two_files_is_not_finished_and_can_be_redone(tmp_path, monkeypatch):
    files, move = write(tmp_path, "old"), Path.replace

    def stop_at_json(path, target):
        if target.name == "a.json":
            raise KeyboardInterrupt
        return move(path, target)

    assert files.is_finished("job")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", stop_at_json)
        write(tmp_path, "new")
    assert not files.is_finished("job")
    assert write(tmp_path, "newer").is_finished("job")
    assert not list(tmp_path.rglob("*.partial"))


def test_a_second_run_neither_enters_nor_removes_the_work_of_the_first(tmp_path):
    with ResultFiles(tmp_path / "a", [".csv"], CLIP) as files:
        files.write(".csv", ["first"])
        with pytest.raises(OutputError, match="another run"):
            write(tmp_path, "second")
        assert files.staging.stat().st_mode == files.staging.parent.stat().st_mode
        files.commit()
    assert contents(tmp_path) == ["first"]


def test_a_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(OutputError, match="cannot be written"):
        write(tmp_path / "taken", "new")
