from leastwise.report.summary import Figures, Listing, Summary

HOSTILE = "\x1b]0;x\x07<b>"


def test_text_sets_each_kind_of_block():
    summary = Summary(
        "Title",
        ["About."],
        [
            Listing("Facts", [("label", "text")], header=False),
            Listing("Cells", [("name", "value"), ("a", "1")]),
            Figures("Figures", [[("R²", "0.5"), ("F", "2")], []]),
        ],
        ["A note."],
    )
    assert summary.text() == (
        "Title\nAbout.\n  label       text\n\n"
        "name  value\na         1\n\nR² = 0.5, F = 2\n\n- A note."
    )
    assert "<tr><th>R²</th><td>0.5</td></tr>" in summary.html()


def test_a_label_is_inert_wherever_it_stands():
    pair = (HOSTILE, HOSTILE)
    blocks = [Listing("", [pair]), Listing("", [pair], False), Figures("", [[pair]])]
    summary = Summary(HOSTILE, [HOSTILE], blocks, [HOSTILE])
    assert summary.text().count("<b>") == summary.html().count("&lt;b&gt;") == 9
    assert not {"\x1b", "\x07"} & set(summary.text() + summary.html())
