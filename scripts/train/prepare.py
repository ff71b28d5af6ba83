"""Read the photo sets under DATA/<set> into one format, DATA/prepared/<set>.json.

Each file is a list of pictures as `sets.records.picture` makes them, with `file` relative to DATA.
"""

import argparse
import json
from pathlib import Path

from .sets import ccp, coco, lsp, scenes, voc
from .sets.records import Record, write

READERS = {
    "coco": coco.read,
    "lspet": lsp.read_extended,
    "ccp": ccp.read,
    "voc": voc.read,
    "houses": scenes.read_houses,
    "camvid": scenes.read_camvid,
}


def add_taught(pictures: list[Record], store: Path) -> None:
    """Merge in a teacher's labels, which are listed by picture and by the person's place in it."""
    taught = json.loads(store.read_text())
    for picture in pictures:
        for index, labels in taught.get(picture["file"], {}).items():
            picture["people"][int(index)].update(labels, model_labelled=True)


def prepare(data: Path, name: str) -> str:
    """Write one set's file, and say what it holds."""
    pictures = [
        {**picture, "file": picture["file"].relative_to(data).as_posix()}
        for picture in READERS[name](data / name)
    ]
    if not pictures:
        raise SystemExit(f"{data / name} holds no pictures in its publishers' layout")
    for store in data.glob(f"taught/{name}-*.json"):
        add_taught(pictures, store)
    write(data / "prepared" / f"{name}.json", pictures)
    people = [person for picture in pictures for person in picture["people"]]
    counts = {
        "pictures": len(pictures),
        "exhaustive": sum(picture["exhaustive"] for picture in pictures),
        "empty": sum(not (picture["people"] or picture["ignore"]) for picture in pictures),
        "people": len(people),
        "with masks": sum(person["mask"] is not None for person in people),
        "with joints": sum(person["joints"] is not None for person in people),
    }
    return ", ".join(f"{count} {what}" for what, count in counts.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", help=f"of {', '.join(READERS)}; default: all in DATA")
    args = parser.parse_args()
    if unknown := set(args.sets) - set(READERS):
        parser.error(f"no such set: {', '.join(sorted(unknown))}")
    names = args.sets or [name for name in READERS if (args.data / name).is_dir()]
    if not names:
        parser.error(f"{args.data} has none of the folders {', '.join(READERS)}")
    for name in names:
        print(f"{name}: {prepare(args.data, name)}", flush=True)


if __name__ == "__main__":
    main()
