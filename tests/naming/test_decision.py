from mien.naming.decision import Decision, Quality, is_usable

GOOD, EFFECTIVE, INEFFECTIVE = Quality


def decide(*frames):
    decision = Decision()
    for person, quality in frames:
        decision.vote(person, quality, 1 / 30)
    return decision


def test_frames_are_classed_by_margin_correlation_turn_and_cover():
    classify = Decision().classify
    assert [classify(margin, 0.99) for margin in (0.2, 0, -0.2)] == [GOOD, EFFECTIVE, INEFFECTIVE]
    assert [classify(0.2, c) for c in (0.96, 0.9)] == [EFFECTIVE, INEFFECTIVE]
    assert [is_usable(10, 1), is_usable(60, 1), is_usable(10, 0.3)] == [True, False, False]


def test_one_good_frame_decides():
    assert decide((1, INEFFECTIVE), (0, GOOD)).person == 0


def test_three_effective_frames_decide_if_they_agree():
    assert decide(*[(1, EFFECTIVE)] * 2, (1, INEFFECTIVE)).person is None
    assert decide(*[(1, EFFECTIVE), (2, INEFFECTIVE)] * 3).person == 1
    assert decide(*[(1, EFFECTIVE), (1, EFFECTIVE), (2, EFFECTIVE)] * 3).person is None


def test_a_stranger_who_stays_gets_no_lenience():
    assert Decision().classify(-0.02, 0.99) is EFFECTIVE
    assert decide(*[(1, INEFFECTIVE)] * 300).classify(-0.02, 0.99) is INEFFECTIVE


def test_a_name_survives_doubtful_frames_but_not_many_nor_a_bad_one_nor_a_cut():
    decision = decide((1, GOOD))
    for margin in (-0.1, 0.1) * 20:
        decision.confirm(margin, 1, 0.1)
    decision.confirm(-0.3, 0.6, 10)  # a covered mouth explains that
    assert decision.person == 1
    for _ in range(11):
        decision.confirm(-0.1, 1, 0.1)
    assert decision.person is None
    decision = decide((1, GOOD))
    decision.confirm(-0.3, 1, 0.1)
    assert decision.person is None
    decision = decide((1, GOOD))
    decision.confirm_at_once(-0.1)
    assert decision.person is None
