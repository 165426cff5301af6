from mien.naming.decision import Decision, Quality, classify, is_usable

GOOD, EFFECTIVE, INEFFECTIVE = Quality


def decide(*frames):
    decision = Decision()
    for person, quality in frames:
        decision.vote(person, quality)
    return decision


def test_frames_are_classed_by_margin_correlation_turn_and_cover():
    assert [classify(margin, 0.99) for margin in (0.2, 0.02, 0)] == [GOOD, EFFECTIVE, INEFFECTIVE]
    assert [classify(0.2, c) for c in (0.9, 0.5)] == [EFFECTIVE, INEFFECTIVE]
    assert [is_usable(10, 1), is_usable(60, 1), is_usable(10, 0.3)] == [True, False, False]


def test_one_good_frame_decides():
    assert decide((1, INEFFECTIVE), (0, GOOD)).person == 0


def test_three_effective_frames_decide_if_they_agree():
    assert decide(*[(1, EFFECTIVE)] * 2, (1, INEFFECTIVE)).person is None
    assert decide(*[(1, EFFECTIVE), (2, INEFFECTIVE)] * 3).person == 1
    assert decide(*[(1, EFFECTIVE), (1, EFFECTIVE), (2, EFFECTIVE)] * 3).person is None


def test_a_name_survives_contradicting_frames_but_not_many_in_a_row_nor_one_after_a_jump():
    decision = decide((1, GOOD))
    for step in range(40):
        decision.confirm(step % 4 > 0, step / 10, 0.45)
    decision.confirm(False, 4, 0.45)
    assert decision.person == 1
    for step in range(41, 47):
        decision.confirm(True, step / 10, 0.45)
    assert decision.person is None
    decision = decide((1, GOOD))
    decision.confirm(True, 1, patience_s=0)
    assert decision.person is None


def test_in_hindsight_a_name_holds_from_the_start_until_it_was_first_contradicted():
    decision = decide((1, GOOD))
    for time_s in (5, 6):
        decision.confirm(True, time_s, 0.45)
    assert [decision.person_at(time_s) for time_s in (0, 4.9, 5.1)] == [1, 1, None]
    decision.vote(1, GOOD)
    assert decision.person_at(5.1) == 1
    decision.confirm(True, 8, patience_s=0)
    decision.vote(2, GOOD, since_s=9)
    assert [decision.person_at(time_s) for time_s in (7, 8.5, 9.5)] == [1, None, 2]
