"""PASCAL VOC's devkit folder: VOC*/JPEGImages/*.jpg and VOC*/Annotations/*.xml."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from .records import Record, person, picture, size


def read(root: Path) -> Iterator[Record]:
    for source in sorted(root.glob("VOC*/Annotations/*.xml")):
        file = source.parents[1] / "JPEGImages" / f"{source.stem}.jpg"
        labels = ElementTree.parse(source)
        # In the action task's pictures, only the people who act have boxes.
        if not file.exists() or labels.find("object/actions") is not None:
            continue
        people, ignore = [], []
        for label in labels.findall("object[name='person']"):
            x0, y0, x1, y1 = (
                float(label.findtext(f"bndbox/{edge}")) for edge in ("xmin", "ymin", "xmax", "ymax")
            )
            box = [x0 - 1, y0 - 1, x1, y1]  # VOC counts pixels from 1, and includes both ends
            if label.findtext("difficult") == "1":
                ignore.append(box)
            else:
                people.append(person(box))
        yield picture(file, size(file), people, exhaustive=True, ignore=ignore)
