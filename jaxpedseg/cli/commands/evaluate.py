"""`jaxpedseg evaluate`."""

import json
from argparse import Namespace

from jaxpedseg import evaluation


def main(arguments: Namespace) -> int:
    scores = evaluation.evaluate(arguments.result, arguments.labels)
    print(json.dumps(scores, indent=2) if arguments.json else evaluation.as_table(scores))
    return 0
