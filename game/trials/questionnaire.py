"""Asks questions in the terminal. An empty line declines to answer."""

from .protocol import Question

LONGEST_ANSWER = 2000  # characters


def ask(question: Question) -> int | str | None:
    """Asks until the answer fits. Raises EOFError if the input ends."""
    print(f"\n{question.text}")
    if not question.scale:
        while len(text := _line("  In your own words, with no names: ")) > LONGEST_ANSWER:
            print(f"  That is over the limit of {LONGEST_ANSWER:,} characters.")
        return text or None
    (low, high), (least, most) = question.scale, question.ends
    marks = {str(mark): mark for mark in range(low, high + 1)}
    while (text := _line(f"  From {low} ({least}) to {high} ({most}): ").strip()) and text not in marks:
        print(f"  Type a whole number from {low} to {high}, or nothing to skip.")
    return marks.get(text)


def _line(prompt: str) -> str:
    while True:
        try:
            return input(prompt).encode().decode()
        except UnicodeError:
            print("  That has characters that the terminal's encoding does not allow.")
