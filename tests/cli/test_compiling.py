import time

from footage import tell_if_first

from mien.cli.compiling import LongCompilation
from mien.jobs.study.workers import Workers


def test_only_a_long_compilation_is_announced_and_only_once(monkeypatch):
    clock_s, said = [0.0], []
    monkeypatch.setattr(time, "thread_time", lambda: clock_s[0])
    listener = LongCompilation(lambda: said.append(clock_s[0]))
    for start_s, end_s in [(0, 0.3), (100, 100.3), (200, 205), (300, 305)]:
        clock_s[0] = start_s
        listener.on_start(None)
        clock_s[0] = end_s
        listener.on_end(None)
    assert said == [205]


def test_one_of_several_workers_is_first(capfd):
    with Workers(2, tell_if_first) as workers:
        list(workers.map(time.sleep, [0.2, 0.2]))
    assert sorted(capfd.readouterr().out.split()) == ["False", "True"]
