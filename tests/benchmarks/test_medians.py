from benchmarks.peers.medians import Time, fastest, median, next_limit


def test_a_peer_runs_only_while_its_median_can_matter():
    quick, slow, stopped = Time(10, True), Time(30, True), Time(100, False)
    assert next_limit([quick], 3, 100) == 100
    assert next_limit([quick, stopped], 3, 100) == 100
    assert next_limit([stopped, stopped], 3, 100) is None
    assert median([stopped, stopped], 3) == stopped
    # Past the slower of two finished runs, the third cannot move the median.
    assert next_limit([quick, slow], 3, 100) == 30
    assert median([quick, slow, Time(30.1, False)], 3) == slow
    # One stopped sooner than that might have been the median.
    assert median([quick, slow, Time(20, False)], 3) == Time(20, False)
    assert fastest([Time(30, False), slow, stopped]) == slow
