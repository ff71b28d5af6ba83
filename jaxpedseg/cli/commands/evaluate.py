"""`jaxpedseg evaluate`."""

import json
from argparse import Namespace

from jaxpedseg.evaluation import folders


def main(arguments: Namespace) -> int:
    scores = folders.evaluate(arguments.result, arguments.labels)
    print(json.dumps(scores, indent=2) if arguments.json else folders.as_table(scores))
    return 0
