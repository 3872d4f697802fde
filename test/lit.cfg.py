# ruff: noqa: F821 (lit defines `config` and `lit_config`)
import os
import shlex
import shutil
from pathlib import Path

import lit.formats

source, binary = Path(config.eve_source_dir), Path(config.eve_binary_dir)

config.name = "eve"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".dsl", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(binary / "test")
config.substitutions.append(("%models", str(source / "models")))
# A path that is missing may be spelt as an id on the hub.
config.environment.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=os.devnull)
config.environment["PATH"] = os.pathsep.join(
    [str(binary / "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)

toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
if ptxas := shutil.which("ptxas") or shutil.which("ptxas", path=toolkit / "bin"):
    config.available_features.add("ptxas")
    path = f"{source / 'test/compiler/cuda/Inputs/strict'}{os.pathsep}{config.environment['PATH']}"
    command = shlex.join(["env", f"TOOLKIT_PTXAS={ptxas}", f"PATH={path}"])
    config.substitutions.append(("%forbid-spills", command))
else:
    lit_config.note("no CUDA toolkit was found, so the tests that need ptxas are skipped")
