"""Small tokenizers of each style that eve reads, trained by `tokenizers`, and hard text."""

import json
import random
from collections.abc import Callable
from functools import partial

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, trainers
from tokenizers import pre_tokenizers as pre
from tokenizers.processors import TemplateProcessing

MARK = "\u2581"
THREE_DIGITS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
SNIPPETS = [
    *("the", " the", " and", "The", "HELLO", "model", " of", "a", "e", "x", "_", "aaaaaaa"),
    *("'s", "'t", "'ll", "'S", "'LL", "'Ve", "'\u017f", "'", "''", ".", ", ", "!?", "--", "/", "("),
    *(
        " ",
        " ",
        " ",
        "  ",
        "   ",
        " " * 30,
        "\n",
        "\n\n",
        "\r\n",
        " \n",
        "\n  ",
        "\t",
        "\r",
        "\x0b",
    ),
    *("\0", "\x1c", "\x7f", "\x85", "\xa0", "\u180e", "\u2028", "\u200b", "\u3000", "\ufeff", MARK),
    *("1", "12", "1234567", " 42", "\xb2", "\xbd", "\u0663", "\u2167", "\U00011de0", "\U00010d40"),
    *("\xe9", "e\u0301", "\u0301", "\u0323\u0307", "\u0958", "\u212b", "\ufb01", "\u1100\u1161"),
    *("\uac00\u11a7", "\u11a8", "\U00011935\U00011930", "\u1df6", "\u4e2d\u6587", "\u3002"),
    *("\U0001f600", "\U0001f468\u200d\U0001f469", "\U00031350", "\u043c\u0438\u0440", "<0x0A>"),
    *("<|endoftext|>", "<|endof", "<s>", "</s>", "<unk>", "[left]", "[right]", "word", "[INST]"),
]


def draw_text(seed: int, pieces: int) -> str:
    """Snippets that tokenizers get wrong, among characters from all of Unicode."""
    draw = random.Random(seed)

    def draw_piece() -> str:
        if draw.random() < 0.75:
            return draw.choice(SNIPPETS)
        code = draw.randrange(draw.choice([0x80, 0x800, 0x3400, 0x20000, 0x20000, 0x110000]))
        return "" if 0xD800 <= code < 0xE000 else chr(code)

    return "".join(draw_piece() for _ in range(pieces))


def train(tokenizer: Tokenizer, text: str, size: int, **settings: object) -> Tokenizer:
    trainer = trainers.BpeTrainer(vocab_size=size, show_progress=False, **settings)
    tokenizer.train_from_iterator(text.splitlines(keepends=True), trainer)
    return tokenizer


def make_byte_level(
    text: str,
    size: int,
    steps: tuple[object, ...] = (),
    normalizer: object = None,
    splits: bool = True,
    prefix: bool = False,
    lacks: str = "",
) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer = normalizer
    last = pre.ByteLevel(add_prefix_space=prefix, use_regex=splits)
    tokenizer.pre_tokenizer = pre.Sequence([*steps, last]) if steps else last
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = [letter for letter in pre.ByteLevel.alphabet() if letter not in lacks]
    text = text.replace("\0", "") if lacks else text
    return train(tokenizer, text, size, initial_alphabet=alphabet, special_tokens=["<|endoftext|>"])


def make_with_added_tokens(text: str, size: int) -> Tokenizer:
    """As NeoX and OLMo are, with a token for each flag besides."""
    tokenizer = make_byte_level(text, size, normalizer=normalizers.NFC())
    tokenizer.add_tokens([" " * count for count in (4, 3, 2)] + ["\u1100\u1161"])
    tokenizer.add_tokens([AddedToken("word", single_word=True)])
    sides = [AddedToken("[left]", lstrip=True), AddedToken("[right]", rstrip=True)]
    tokenizer.add_special_tokens(sides)
    return tokenizer


def make_whole_words(text: str, size: int) -> Tokenizer:
    """As Llama 3 is. Some tokens have no merge that makes them."""
    split = pre.Split(Regex(THREE_DIGITS), "isolated")
    file = json.loads(make_byte_level(text, size, (split,), splits=False).to_str())
    file["model"] |= {"ignore_merges": True, "merges": file["model"]["merges"][: -size // 8]}
    tokenizer = Tokenizer.from_str(json.dumps(file))
    tokenizer.add_special_tokens(["<s>"])
    start = [("<s>", tokenizer.token_to_id("<s>"))]
    tokenizer.post_processor = TemplateProcessing(single="<s> $A", special_tokens=start)
    return tokenizer


def make_sentence_piece(
    text: str,
    size: int,
    scheme: str | None,
    splits: bool = False,
    falls_back: bool = True,
    merges_stand_ins: bool = False,
) -> Tokenizer:
    """As Llama 2 is: in its older form, if `scheme` is None."""
    if not merges_stand_ins:  # No published one does, and eve then takes a slower way.
        text = text.replace("<0x0A>", "").replace("<unk>", "")
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>", fuse_unk=True, byte_fallback=falls_back))
    tokenizer.pre_tokenizer = pre.Metaspace(split=splits)
    names = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256 * falls_back))]
    train(tokenizer, text, size, special_tokens=names, limit_alphabet=70, max_token_length=12)
    file = json.loads(tokenizer.to_str())
    tokenizer = Tokenizer.from_str(json.dumps(file | {"added_tokens": file["added_tokens"][:3]}))
    tokenizer.add_tokens(["[INST]"])
    tokenizer.pre_tokenizer = scheme and pre.Metaspace(prepend_scheme=scheme, split=splits)
    if scheme is None:
        steps = [normalizers.Prepend(MARK), normalizers.Replace(" ", MARK)]
        tokenizer.normalizer = normalizers.Sequence(steps)
    steps = [decoders.Replace(MARK, " "), *[decoders.ByteFallback()] * falls_back, decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence([*steps, decoders.Strip(" ", 1, 0)])
    tokenizer.post_processor = TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 1)])
    return tokenizer


def make_split(expression: str, behavior: str, invert: bool = False) -> "Maker":
    step = pre.Split(Regex(expression), behavior, invert)
    return partial(make_byte_level, steps=(step,), splits=False)


Maker = Callable[[str, int], Tokenizer]
# The tests have one of each of these.
MAIN_STYLES: dict[str, Maker] = {
    "added-tokens": make_with_added_tokens,
    "whole-words": make_whole_words,
    "digits": partial(make_byte_level, steps=(pre.Digits(True),), lacks="\u0100"),
    "prepend": partial(make_sentence_piece, scheme=None),
    "metaspace": partial(make_sentence_piece, scheme="first"),
}
STYLES: dict[str, Maker] = {
    **MAIN_STYLES,
    "metaspace-split": partial(make_sentence_piece, scheme="always", splits=True),
    "merged-stand-ins": partial(make_sentence_piece, scheme="first", merges_stand_ins=True),
    "unknowns": partial(make_sentence_piece, scheme="never", falls_back=False),
    "prefix-space": partial(make_byte_level, steps=(pre.Digits(False),), prefix=True),
    "no-split": partial(make_byte_level, splits=False, normalizer=normalizers.NFKD()),
    "compatible": partial(make_byte_level, normalizer=normalizers.NFKC()),
    "one-digit": make_split(THREE_DIGITS.replace("{1,3}", ""), "isolated"),
    "inverted": make_split(THREE_DIGITS, "removed", invert=True),
    "removed": make_split(r"\s|\p{Han}", "removed"),
    "with-previous": make_split(r"[\s\p{P}]", "merged_with_previous"),
    "with-next": make_split(r"[\s\p{P}]", "merged_with_next"),
    "contiguous": make_split(r"\p{Ll}", "contiguous"),
    "empty-matches": make_split(r"\s*", "isolated"),
}
