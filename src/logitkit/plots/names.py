"""Users' names, cut to fit a picture."""


def shortened(name: object, longest: int) -> str:
    """One line. The middle goes, since `column=level` names differ at either end."""
    text = " ".join(str(name).split())
    if len(text) <= longest:
        return text
    head = (longest - 1) // 2
    return f"{text[:head]}…{text[head + 1 - longest :]}"
