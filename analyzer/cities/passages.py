"""Cutting a guide into passages: the unit that is retrieved, and quoted as a reason."""

from collections.abc import Iterator

# About 50 to 120 English words: one topic, and within what a small embedding model reads well.
MIN_CHARACTERS = 300
MAX_CHARACTERS = 700
_SHORT_QUOTATION = 60
_LONG_QUOTATION = 300

_SENTENCE_ENDS = [(f"{mark} ", f"{mark}\n") for mark in ".!?"]
_WIDE_SENTENCE_ENDS = [(mark, f"{mark}\n") for mark in "。！？"]


def sentences(line: str) -> list[str]:
    for end, broken in _SENTENCE_ENDS if line.isascii() else _SENTENCE_ENDS + _WIDE_SENTENCE_ENDS:
        line = line.replace(end, broken)
    return list(filter(None, map(str.strip, line.split("\n"))))


def _pieces(paragraph: str) -> Iterator[str]:
    if len(paragraph) <= MAX_CHARACTERS:
        yield paragraph
        return
    for sentence in sentences(paragraph):
        start = 0
        while len(sentence) - start > MAX_CHARACTERS:
            space = sentence.rfind(" ", start + MIN_CHARACTERS, start + MAX_CHARACTERS)
            end = space if space > 0 else start + MAX_CHARACTERS
            yield sentence[start:end].strip()
            start = end
        yield sentence[start:].strip()


def passages(guide: str) -> Iterator[str]:
    """Whole paragraphs where they fit. Short ones are joined, and long ones cut between sentences."""
    held = ""
    for line in guide.splitlines():
        for piece in _pieces(" ".join(line.split())):
            if held and len(held) + len(piece) > MAX_CHARACTERS:
                yield held
                held = ""
            held = f"{held} {piece}".strip()
        if len(held) >= MIN_CHARACTERS:
            yield held
            held = ""
    if held:
        yield held


def all_sentences(guide: str) -> list[str]:
    """The index refers to a guide's sentences by their place in this list."""
    return [sentence for passage in passages(guide) for sentence in sentences(passage)]


def quotation(guide_sentences: list[str], number: int) -> str:
    """A sentence, with the next ones if it is too short to say much."""
    text = guide_sentences[number]
    for following in guide_sentences[number + 1 : number + 3]:
        if len(text) >= _SHORT_QUOTATION:
            break
        text = f"{text} {following}"
    return text if len(text) <= _LONG_QUOTATION else text[: _LONG_QUOTATION - 1].rstrip() + "…"
