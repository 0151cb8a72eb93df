"""Sets slake beside closed forms, and renews the plots and tables of docs/validation.md.

It exits with 1 if a case is out of its bound.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from validation import clay, cloth, contact, fabric, liquid, page, rigid, sculpt, soft
from validation.lab import Lab

DOCS = Path(__file__).parent.parent / "docs"
SECTIONS = {
    "cloth": cloth.cases,
    "fabric": fabric.cases,
    "contact": contact.cases,
    "liquid": liquid.cases,
    "soft": soft.cases,
    "rigid": rigid.cases,
    "clay": clay.cases,
    "sculpt": sculpt.cases,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slake", help="the command to judge")
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default, all")
    parser.add_argument("--check", action="store_true", help="leave the page and its plots as they are")
    parser.add_argument("--fabric", type=Path, help="a U3M physics file; without one, that section is left out")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)}")
    failures = 0
    for section in arguments.sections or SECTIONS:
        with tempfile.TemporaryDirectory() as scratch:
            cases = list(
                SECTIONS[section](Lab(arguments.slake, Path(scratch), arguments.fabric and arguments.fabric.resolve()))
            )
        for case in cases:
            verdict = "ok" if case.holds else f"OUT OF ITS BOUND, {100 * case.bound:g}%"
            print(f"{section:8} {case.title:28} {page.percent(case.error):>12}  {verdict}", flush=True)
            failures += not case.holds
        if cases and not arguments.check:
            page.draw(cases, DOCS / "validation" / f"{section}.png")
            page.write_table(cases, section, DOCS / "validation.md")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
