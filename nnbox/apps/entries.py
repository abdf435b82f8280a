"""What users type into the page's fields, checked. Each error names the field by its label."""

import re
from typing import Any

from nnbox.base.arguments import number, whole
from nnbox.base.errors import NNBoxError


def typed_number(value: Any, label: str, low: float, high: float) -> float:
    if value is None:
        raise NNBoxError(f"{label} is empty. Type a number from {low:,} to {high:,}.")
    if isinstance(value, float) and value.is_integer():  # a number field sends 5 as 5.0
        value = int(value)
    return number(value, label, low, high)


def typed_whole(value: Any, label: str, low: int, high: int) -> int:
    return whole(typed_number(value, label, low, high), label)


def whole_numbers(typed: str, label: str, low: int, high: int) -> list[int]:
    """Numbers as people type them: "20 10", "[20, 10]", or MATLAB's "1:3"."""
    numbers: list[int] = []
    for word in re.findall(r"[^\s,;\[\]]+", re.sub(r"\s*:\s*", ":", typed)):
        if not re.fullmatch(r"[0-9]{1,9}(:[0-9]{1,9})?", word):
            raise NNBoxError(f"{label} must be whole numbers with spaces or commas between them, not {word!r}.")
        ends = [whole(int(end), label, low, high) for end in word.split(":")]
        if ends[0] > ends[-1]:
            raise NNBoxError(f"{label} must run upwards, as in {ends[-1]}:{ends[0]}.")
        numbers += range(ends[0], ends[-1] + 1)
    return numbers
