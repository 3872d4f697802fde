"""Print runtime/tokenizer/UnicodeTables.h: where PCRE2 and utf8proc differ from `tokenizers`.

It asks each of the three about every character. Run it when one of them has changed.
"""

import ctypes
import itertools
from collections.abc import Iterable, Iterator

from tokenizers import Regex, normalizers, pre_tokenizers

CODES = [code for code in range(0x110000) if not 0xD800 <= code < 0xE000]
CATEGORIES = ["Lu", "Ll", "Lt", "Lm", "Lo", "Mn", "Mc", "Me", "Nd", "Nl", "No", "Pc", "Pd", "Ps"]
CATEGORIES += ["Pe", "Pi", "Pf", "Po", "Sm", "Sc", "Sk", "So", "Cf"]
CLASSES = [*(rf"\p{{{name}}}" for name in CATEGORIES), r"\s", r"\p{Han}"]
TEXT = "".join(map(chr, CODES))
# Only composing shows these. utf8proc 2.8 loses the first after a syllable, taking it for a final
# consonant, and the second is half of a letter that `tokenizers` does not know.
NEVER_COMPOSED = {0x11A7, 0x11930}

HEADER = """\
// Where Debian 12's PCRE2 and utf8proc differ from the `tokenizers` library, which splits by a
// later Unicode and normalizes by an earlier one. tools/reference/unicode_tables.py writes this.
#pragma once

#include <cstdint>
#include <string_view>

namespace eve::runtime::tokenizer {{

struct CodeRange {{
  int32_t first;
  int32_t last;
}};

/// PCRE2 classes `standIn` as `tokenizers` does the characters of the range.
struct StandIn {{
  int32_t first;
  int32_t last;
  int32_t standIn;
}};

// clang-format off
inline constexpr StandIn kStandIns[] = {{
{stand_ins}
}};

inline constexpr CodeRange kNeverNormalized[] = {{
{never_normalized}
}};

/// What the pre-tokenizer Digits splits off.
inline constexpr std::string_view kNumeralPattern =
    R"([\\p{{N}}{numerals}])";
// clang-format on

}} // namespace eve::runtime::tokenizer"""


def match_in_tokenizers(expression: str) -> set[int]:
    split = pre_tokenizers.Split(Regex(expression + "+"), "removed", invert=True)
    return {ord(letter) for piece, _ in split.pre_tokenize_str(TEXT) for letter in piece}


def match_in_pcre2(expression: str) -> set[int]:
    """What is left when all else is replaced by nothing."""
    library, size = ctypes.CDLL("libpcre2-8.so.0"), ctypes.c_size_t
    library.pcre2_compile_8.restype = ctypes.c_void_p
    utf_and_ucp, everywhere_unchecked = 0x80000 | 0x20000, 0x100 | 0x40000000
    pattern, text = f"[^{expression}]+".replace("Han", "sc:Han").encode(), TEXT.encode()
    errors = [ctypes.byref(ctypes.c_int()), ctypes.byref(size())]
    code = library.pcre2_compile_8(pattern, size(len(pattern)), utf_and_ucp, *errors, None)
    out, length = ctypes.create_string_buffer(len(text) + 1), size(len(text) + 1)
    subject = [text, size(len(text)), size(0), everywhere_unchecked, None, None]
    result = [b"", size(0), out, ctypes.byref(length)]
    assert library.pcre2_substitute_8(ctypes.c_void_p(code), *subject, *result) >= 0
    return set(map(ord, out.raw[: length.value].decode()))


def find_stand_ins() -> dict[int, int]:
    sets = [(match_in_tokenizers(name), match_in_pcre2(name)) for name in CLASSES]
    wrong = set().union(*(right ^ ours for right, ours in sets))

    def describe(code: int) -> tuple[int, ...]:
        return len(chr(code).encode()), *(code in right for right, _ in sets)

    known = set().union(*(right for right, _ in sets)) - wrong
    first = {describe(code): code for code in sorted(known, reverse=True)}
    return {code: first[describe(code)] for code in wrong}


def find_never_normalized() -> set[int]:
    """The characters that utf8proc would decompose or move, and `tokenizers` does not."""
    decompose = ctypes.CDLL("libutf8proc.so.2").utf8proc_NFKD
    decompose.restype = ctypes.c_char_p
    # A mark of any other class moves between these, which have the highest and the lowest.
    probes = [f"a\u0345{chr(code)}\u0334" for code in CODES[ord("\n") + 1 :]]
    text = "\n".join(probes)
    ours = decompose(text.encode()).decode().split("\n")
    right = normalizers.NFKD().normalize_str(text).split("\n")
    found = zip(probes, ours, right, strict=True)
    return {ord(probe[2]) for probe, one, other in found if one != other} | NEVER_COMPOSED


def find_numerals() -> set[int]:
    """Rust's own tables decide these."""
    pieces = pre_tokenizers.Digits(individual_digits=False).pre_tokenize_str(TEXT)
    numerals = {ord(letter) for piece, _ in pieces[1::2] for letter in piece}
    return numerals - match_in_tokenizers(r"\p{N}")


def list_ranges(values: dict[int, int]) -> Iterator[tuple[int, int, int]]:
    places = enumerate(sorted(values))
    for (_, value), group in itertools.groupby(places, lambda x: (x[1] - x[0], values[x[1]])):
        codes = [code for _, code in group]
        yield codes[0], codes[-1], value


def format_rows(rows: Iterable[tuple[int, ...]], columns: int) -> str:
    cells = ["{" + ", ".join(f"0x{number:05x}" for number in row) + "}," for row in rows]
    lines = (cells[start : start + columns] for start in range(0, len(cells), columns))
    return "\n".join("    " + " ".join(line) for line in lines)


def main() -> None:
    never = list_ranges(dict.fromkeys(find_never_normalized(), 0))
    numerals = list_ranges(dict.fromkeys(find_numerals(), 0))
    print(
        HEADER.format(
            stand_ins=format_rows(list_ranges(find_stand_ins()), 3),
            never_normalized=format_rows((row[:2] for row in never), 4),
            numerals="".join(rf"\x{{{first:x}}}-\x{{{last:x}}}" for first, last, _ in numerals),
        )
    )


if __name__ == "__main__":
    main()
