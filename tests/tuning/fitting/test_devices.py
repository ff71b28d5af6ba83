"""Five replays a step, on one device, on three, and on two hosts of two."""

import json
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.slow


def descend(*argument_lists):
    command = [sys.executable, Path(__file__).with_name("descend.py")]
    with ExitStack() as stack:
        processes = []
        for arguments in argument_lists:
            process = subprocess.Popen([*command, *map(str, arguments)], stdout=subprocess.PIPE)
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        return [json.loads(p.communicate(timeout=300)[0].splitlines()[-1]) for p in processes]


@pytest.fixture(scope="module")
def alone():
    [(devices, losses, values)] = descend([1])
    assert devices == 1 and losses[-1] < 0.9 * losses[0]
    return losses + values


def test_several_devices_give_what_one_gives(alone):
    [(devices, losses, values)] = descend([3])
    assert devices == 3
    np.testing.assert_allclose(losses + values, alone, rtol=1e-4)


def test_two_hosts_give_what_one_gives(alone):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        address = f"127.0.0.1:{unused.getsockname()[1]}"
    first, second = descend([2, address, 2, 0], [2, address, 2, 1])
    assert first == second and first[0] == 4
    np.testing.assert_allclose(first[1] + first[2], alone, rtol=1e-4)
