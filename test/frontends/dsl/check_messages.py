"""Compile each case of a test file, and compare all that the compiler says with what it expects.

    #--- NAME [FLAG]...     starts a case, which is compiled as NAME.dsl with the flags
    #--- NAME.dsl           starts a file that is only there to be imported; or NAME.json, a config
    #| TEXT                 is a line of the expected message; a case with no error must compile

With --update, the test file gets the messages of today: read the difference before you commit it.
"""

import argparse
import difflib
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

HEADING, MESSAGE = "#--- ", "#| "


@dataclass
class Case:
    heading: str
    source: list[str] = field(default_factory=list)
    message: list[str] = field(default_factory=list)

    @property
    def words(self) -> list[str]:
        return shlex.split(self.heading)

    @property
    def file(self) -> str:
        name = self.words[0]
        return name if name.endswith((".dsl", ".json")) else name + ".dsl"

    @property
    def text(self) -> str:
        return "\n".join(self.source).rstrip("\n") + "\n"


def read_cases(path: Path) -> tuple[str, list[Case]]:
    preamble, *sections = path.read_text(encoding="utf-8").split("\n" + HEADING)
    cases = []
    for section in sections:
        heading, *lines = section.split("\n")
        case = Case(heading)
        for line in lines:
            if line.startswith(MESSAGE):
                case.message.append(line.removeprefix(MESSAGE))
            else:
                case.source.append(line)
        cases.append(case)
    return preamble, cases


def compile_case(case: Case, folder: Path) -> list[str]:
    command = ["eve-compile", case.file, "--emit", "import", *case.words[1:]]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    said = done.stderr.splitlines()
    if done.returncode != (1 if "error: " in done.stderr else 0):
        sys.exit(f"{case.heading}: exit status {done.returncode}\n{done.stderr}")
    return said


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", type=Path)
    parser.add_argument("--update", action="store_true")
    args = parser.parse_args()

    preamble, cases = read_cases(args.test)
    differences: list[str] = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(Path(__file__).parent / "Inputs" / "small.dsl", folder)
        for case in cases:
            (folder / case.file).write_text(case.text, encoding="utf-8")
            if case.words[0] != case.file:
                said = compile_case(case, folder)
                differences += difflib.unified_diff(
                    case.message, said, case.heading, "what it says", lineterm=""
                )
                case.message = said

    if args.update:
        sections = [
            f"\n{HEADING}{case.heading}\n{case.text.lstrip()}"
            + "".join(f"{MESSAGE}{line}\n" for line in case.message)
            for case in cases
        ]
        args.test.write_text(preamble + "".join(sections), encoding="utf-8")
        return 0
    print("\n".join(differences))
    return 1 if differences or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
