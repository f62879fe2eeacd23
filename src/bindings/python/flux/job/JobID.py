"""Job ids, and the ways to write them (RFC 19)."""

from __future__ import annotations

import re

_BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"


def id_parse(jobid_str: str | bytes) -> int:
    if isinstance(jobid_str, bytes):
        jobid_str = jobid_str.decode()
    text = jobid_str.strip() if isinstance(jobid_str, str) else ""
    number = -1
    if re.fullmatch(f"[fƒ][{_BASE58}]+", text):
        number = 0
        for digit in text[1:]:
            number = number * 58 + _BASE58.index(digit)
    elif re.fullmatch(r"(job\.)?[0-9a-fA-F]{4}(\.[0-9a-fA-F]{4}){3}", text):
        number = int(text.removeprefix("job.").replace(".", ""), 16)
    elif re.fullmatch("0x[0-9a-fA-F]+", text):
        number = int(text, 16)
    elif re.fullmatch("[0-9]+", text):
        number = int(text)
    if not 0 <= number < 1 << 64:
        raise ValueError(f"{jobid_str!r} is not a valid Flux jobid")
    return number


def id_encode(jobid: int, encoding: str = "f58") -> str:
    number = int(jobid)
    if encoding in ("f58", "f58plain"):
        digits = ""
        while number or not digits:
            number, digit = divmod(number, 58)
            digits = _BASE58[digit] + digits
        return "f" + digits
    dothex = f"{number:019_x}".replace("_", ".")
    forms = {
        "dec": str(number),
        "hex": hex(number),
        "dothex": dothex,
        "kvs": f"job.{dothex}",
    }
    if encoding not in forms:
        raise ValueError(f"'{encoding}' is none of f58, f58plain, {', '.join(forms)}")
    return forms[encoding]


class JobID(int):
    """An integer that reads any form of a job id, and prints as F58."""

    orig: str

    def __new__(cls, value: int | str | bytes) -> JobID:
        number = value if isinstance(value, int) else id_parse(value)
        if not 0 <= number < 1 << 64:
            raise OverflowError(f"{number} is not a valid Flux jobid")
        self = super().__new__(cls, number)
        given = value.orig if isinstance(value, JobID) else value
        self.orig = given if isinstance(given, str) else str(int(number))
        return self

    def __str__(self) -> str:
        return self.f58

    def __repr__(self) -> str:
        return f"JobID({self.dec})"

    def encode(self, encoding: str = "dec") -> str:
        return id_encode(self, encoding)

    @property
    def dec(self) -> str:
        return self.encode("dec")

    @property
    def f58(self) -> str:
        return self.encode("f58")

    @property
    def f58plain(self) -> str:
        return self.encode("f58plain")

    @property
    def hex(self) -> str:
        return self.encode("hex")

    @property
    def dothex(self) -> str:
        return self.encode("dothex")

    @property
    def kvs(self) -> str:
        return self.encode("kvs")
