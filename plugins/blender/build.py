# SPDX-License-Identifier: GPL-3.0-or-later
"""Packs the Blender extension, with slake's wheel for each platform that it is to run on."""

import argparse
import json
import re
import zipfile
from pathlib import Path

SOURCE = Path(__file__).parent / "slake_blender"
MANIFEST = "blender_manifest.toml"
WHEEL = re.compile(r"slake-(?P<version>[\d.]+)-cp310-abi3-(?P<platform>[\w.]+)\.whl")
# Blender's name for each platform, and the wheel tags that mean it.
PLATFORMS = {
    "linux-x64": r"(many)?linux.*_x86_64",
    "windows-x64": r"win_amd64",
    "windows-arm64": r"win_arm64",
    "macos-x64": r"macosx.*_(x86_64|universal2)",
    "macos-arm64": r"macosx.*_(arm64|universal2)",
}


def manifest(wheels: list[Path]) -> str:
    """The manifest, with what it takes from the wheels' names."""
    versions, platforms = set(), set()
    for wheel in wheels:
        if not wheel.is_file() or not (name := WHEEL.fullmatch(wheel.name)):
            raise ValueError(f"{wheel} is not a wheel of slake; `pip wheel --no-deps .` builds one")
        known = {platform for platform, tags in PLATFORMS.items() if re.fullmatch(tags, name["platform"])}
        if not known:
            raise ValueError(f"{wheel} is not for any of {', '.join(PLATFORMS)}")
        versions.add(name["version"])
        platforms |= known
    if len(versions) > 1:
        raise ValueError("the wheels are of different versions")
    keys = {"version": versions.pop(), "platforms": sorted(platforms), "wheels": [f"./wheels/{w.name}" for w in wheels]}
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()) + (SOURCE / MANIFEST).read_text()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheels", metavar="WHEEL", type=Path, nargs="+")
    parser.add_argument("--out", type=Path, default=Path("slake-blender.zip"), help="default: %(default)s")
    arguments = parser.parse_args()
    try:
        text = manifest(arguments.wheels)
        with zipfile.ZipFile(arguments.out, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(MANIFEST, text)
            for path in [*sorted(SOURCE.glob("*.py")), SOURCE / "LICENSE"]:
                archive.write(path, path.name)
            for wheel in arguments.wheels:
                archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    print(f"wrote {arguments.out}")


if __name__ == "__main__":
    main()
