from logitkit.report.escaping import legible, printable


def test_only_pages_keep_tabs_and_line_breaks():
    text = "é\t\n\x1b\u202e\ud800"
    assert printable(text) == r"é\t\n\x1b\u202e\ud800"
    assert legible(text) == "é\t\n" + r"\x1b\u202e\ud800"
