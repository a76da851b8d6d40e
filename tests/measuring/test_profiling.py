from leastwise.measuring import profiling
from leastwise.measuring.reading import Request
from leastwise.measuring.subject import Subject

NOW = [0.0]


def work(n):
    for _ in range(n):
        NOW[0] += 1e-3
        NOW[0] += 1e-5 * n


def test_the_line_whose_share_grows_is_named_not_the_slowest(monkeypatch):
    monkeypatch.setattr(profiling, "perf_counter", lambda: NOW[0])
    profiler = profiling.Profiler(Subject(work, int, 0))
    before, after = (profiler.read(Request(n, 4)).stacks for n in (4, 64))
    text = profiling.hot_line(4, before, 64, after)
    assert "from 4% at n = 4 to 39% at n = 64" in text
    assert text.endswith("in work\n      NOW[0] += 1e-5 * n")
