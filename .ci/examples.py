"""Build the wheel, install it outside the checkout, and run the demo and the docs' examples with it.

A page's `sh` and `python` blocks run in order in one empty folder. A block is left out if the comment
`<!-- not run: REASON -->` stands just above it.
"""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"(<!-- not run: [^>]*-->\s*)?^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def install(folder: Path) -> Path:
    """A new environment with the wheel, which borrows this one's libraries but not its rotorscope."""
    subprocess.run([sys.executable, "-m", "build", "--quiet", "--wheel", "-o", folder, ROOT], check=True)
    venv.create(folder / "venv")
    python = folder / "venv/bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps"]
    subprocess.run([*pip, *folder.glob("*.whl")], check=True)
    [packages] = folder.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return python.parent


def run_page(page: Path, folder: Path, programs: Path) -> None:
    folder.mkdir()
    environment = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}", "XDG_STATE_HOME": str(folder)}
    began, blocks = time.monotonic(), BLOCK.findall(page.read_text(encoding="utf-8"))
    chosen = [(language, code) for skipped, language, code in blocks if not skipped]
    for language, code in chosen:
        command = ["bash", "-euc", code] if language == "sh" else [programs / "python", "-c", code]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{page.name}: this example failed.\n{code}\n{done.stdout}\n{done.stderr}")
    print(f"{page.name}: ran {len(chosen)} of {len(blocks)} in {time.monotonic() - began:.0f} s", flush=True)


def main() -> None:
    pages = [Path(name) for name in sys.argv[1:]] or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    with tempfile.TemporaryDirectory() as name:
        programs = install(Path(name))
        for page in pages:
            run_page(page, Path(name) / page.stem, programs)


if __name__ == "__main__":
    main()
