import pytest

from leastwise.sizes import values_of, whole_size


@pytest.mark.parametrize(
    ("texts", "sizes"),
    [
        ("1e3|10_000|100,000|2^20|1<<21", [1000, 10**4, 10**5, 2**20, 2**21]),
        ("500|10k|1.5M", [500, 10_000, 1_500_000]),
        ("256|512|1k", [256, 512, 1024]),
        ("512 B|64KB|1 MB|2gb", [512, 2**16, 2**20, 2**31]),
    ],
)
def test_sizes_of_one_series_are_read_alike(texts, sizes):
    assert values_of([whole_size(text) for text in texts.split("|")])[0] == sizes


@pytest.mark.parametrize("text", ["", "n", "10 items", "-5", "10ms", "1,2"])
def test_other_text_is_no_size(text):
    assert whole_size(text) is None
