"""Train a small tokenizer of each main style, and record its ids of a hard text."""

import json
from pathlib import Path

import tokenizer_styles as styles

FOLDER = Path(__file__).parent / "fixtures"


def main():
    text = "[INST] " + styles.draw_text(0, 900)
    corpus = "".join(styles.draw_text(seed, 2000) for seed in range(1, 4))
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / "text.json").write_text(json.dumps({"text": text}) + "\n")
    for name, make in styles.MAIN_STYLES.items():
        tokenizer = make(corpus, 480)
        ids = tokenizer.encode(text, add_special_tokens=False).ids
        answers = {"ids": ids, "start": tokenizer.encode("").ids}
        answers["decoded"] = tokenizer.decode(ids, skip_special_tokens=False)
        tokenizer.save(str(FOLDER / f"{name}.json"), pretty=False)
        (FOLDER / f"{name}.answers.json").write_text(json.dumps(answers, separators=",:") + "\n")


if __name__ == "__main__":
    main()
