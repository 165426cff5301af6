"""Candide-3 may not be shipped, so these tests write our own face in its file format."""

import contextlib

import numpy as np
import pytest
from following import ANGLES, columns, errors, follow
from hypothesis import given
from hypothesis import strategies as st

import mien
from mien.actions import ACTIONS
from mien.mesh.candide import _LANDMARKS, read_candide
from mien.mesh.wireframe import shipped_wireframe

OURS = shipped_wireframe()


@pytest.fixture(scope="module")
def text():
    """With Candide's axes and scale, vertices in no triangle, mixed winding and an MPEG-4 unit."""
    marked = {number: OURS.vertex_at(landmark) for number, landmark in _LANDMARKS.items()}
    others = [vertex for vertex in range(len(OURS.landmarks)) if vertex not in marked.values()]
    order = [marked[n] if n in marked else others.pop() if others else 0 for n in range(113)]

    def table(rows):
        return f"{len(rows)}\n" + "".join(" ".join(map(str, row)) + "\n" for row in rows)

    def theirs(vertices):
        return (vertices.T[order] * [0.01, -0.01, -0.01]).round(6).tolist()

    def unit(name, vertices):
        return f"\n# {name}\n" + table([[n, *xyz] for n, xyz in enumerate(theirs(vertices))])

    triangles = [[order.index(v) for v in t[:: (-1) ** i]] for i, t in enumerate(OURS.triangles)]
    actions = zip((action.candide_unit for action in ACTIONS), OURS.action_units, strict=True)
    return "".join(
        [
            f"# Linköping\n\n# VERTEX LIST:\n{table(theirs(OURS.mean))}",
            f"\n# FACE LIST:\n{table(triangles)}\n# ANIMATION UNITS LIST:\n7\n",
            *(unit(f"AUV{number} Something (AU1)", -2 * vectors) for number, vectors in actions),
            "\n# FAP 3 open_jaw\n# MNS\n1\n10 0 -1 0\n\n# FAPs not implemented:\n# FAP43\n",
            "\n# SHAPE UNITS LIST:\n10\n",
            *(unit("A shape", 2 * vectors) for vectors in OURS.shape_units[:10]),
            "\n# ANIMATION PARAMETERS:\n0\n\n# END OF FILE",
        ]
    )


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_it_comes_out_in_our_axes_and_units(tmp_path, text, encoding, newline):
    (tmp_path / "face.wfm").write_text(text, encoding, newline=newline)
    mesh = read_candide(tmp_path / "face.wfm")
    for landmark in (4, 33, 152, 291):
        theirs, ours = mesh.vertex_at(landmark), OURS.vertex_at(landmark)
        np.testing.assert_allclose(mesh.mean[:, theirs], OURS.mean[:, ours], atol=0.01)
        np.testing.assert_allclose(mesh.units[..., theirs], OURS.units[:16, :, ours], atol=0.01)


def test_the_tracker_runs_on_it(tmp_path, text, blinking_shots):
    (tmp_path / "face.wfm").write_text(text, "latin-1")
    found = follow(blinking_shots, method=mien.Method(mesh=tmp_path / "face.wfm"))
    assert errors(found, blinking_shots, *ANGLES).std(0).max() < 1
    assert columns(found, "lid_left").max() > 0.9


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("# FACE LIST:", "", "no FACE LIST"),
        ("LIST:\n113", "LIST:\n112", "as its count says"),
        ("AUV11", "AUV12", "no animation unit AUV11"),
        ("\n112 ", "\n113 ", "vertex that does not exist"),
        ("# END OF FILE", "#" * 10**6, "larger than"),
    ],
    ids=range(5),
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, text, old, new, cause):
    (tmp_path / "face.wfm").write_text(text.replace(old, new), "utf-8")
    with pytest.raises(mien.InputError, match=f"face.wfm: not a Candide-3 mesh: .*{cause}"):
        read_candide(tmp_path / "face.wfm")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(mien.InputError, match=r"gone\.wfm: No such file"):
        read_candide(tmp_path / "gone.wfm")


@given(
    st.floats(0, 1), st.integers(0, 50), st.sampled_from(["", "nan", "1e39", "-", "#", "\n", "9 "])
)
def test_damage_gives_a_usable_mesh_or_a_clear_error(tmp_path_factory, text, at, cut, junk):
    path, start = tmp_path_factory.getbasetemp() / "damaged.wfm", int(at**2 * len(text))
    path.write_text(text[:start] + junk + text[start + cut :], "utf-8")
    with contextlib.suppress(mien.InputError):
        mesh = read_candide(path)
        assert np.isfinite(mesh.mean).all() and np.isfinite(mesh.units).all()
        assert mesh.triangles.min() >= 0 and mesh.triangles.max() < 113


def test_a_mesh_that_leaves_part_of_the_face_bare_is_refused(tmp_path, text):
    triangles = text[text.index("# FACE LIST:") : text.index("# ANIMATION UNITS")]
    (tmp_path / "face.wfm").write_text(
        text.replace(triangles, "# FACE LIST:\n1\n5 20 53\n"), "utf-8"
    )
    with pytest.raises(mien.InputError, match=r"face\.wfm: its triangles must cover"):
        mien.Tracker(method=mien.Method(mesh=tmp_path / "face.wfm"))
