"""Bakes each example on 1, 2 and 5 threads, the last with a kill and `--resume`, and exits with 1 if any bytes differ."""

import argparse
import hashlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"


def digest(out: Path) -> str:
    """Of every cache, and of the report without its timings."""
    report = json.loads((out / "report.json").read_bytes())
    for frame in report["frames"]:
        del frame["step_ms"]
    total = hashlib.sha256(json.dumps(report).encode())
    for file in sorted([out / "bake.usdc", *out.glob("ply/*")]):
        total.update(file.name.encode() + file.read_bytes())
    return total.hexdigest()


def bake(slake: str, scene: Path, threads: int, kill_at: Path | None = None) -> tuple[str, Path]:
    """Returns the digest, and a file of the middle frame. If it is to `kill_at` such a file, it then resumes."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        flags = ["--out", scratch, "--format", "usd,ply", "--no-preview", "--resume", "--threads", str(threads)]
        command = [slake, "run", str(scene), *flags]
        if kill_at:
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
                while run.poll() is None and not (out / kill_at).exists():
                    time.sleep(0.002)
                run.kill()
            if (out / "report.json").exists():
                raise RuntimeError(f"{scene.stem} ended before it could be killed")
        subprocess.run(command, capture_output=True, check=True)
        frames = sorted(out.glob("ply/*"), key=lambda file: int(file.suffixes[-2][1:]))
        return digest(out), frames[len(frames) // 2].relative_to(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slake", help="the command that bakes")
    parser.add_argument("names", nargs="*", help="examples; by default, all")
    arguments = parser.parse_args()
    failures = 0
    for scene in [EXAMPLES / f"{name}.toml" for name in arguments.names] or sorted(EXAMPLES.glob("*.toml")):
        expected, middle = bake(arguments.slake, scene, 1)
        others = {"on 2 threads": (2, None), "on 5 threads, after a kill": (5, middle)}
        different = [name for name, how in others.items() if bake(arguments.slake, scene, *how)[0] != expected]
        print(f"{scene.stem:20}", f"DIFFERS {', and '.join(different)}" if different else "same", flush=True)
        failures += len(different)
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
