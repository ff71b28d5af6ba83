"""Joining the other hosts of `--cluster`."""

import ipaddress
import os
import socket
from contextlib import suppress
from typing import Any

import jax

from jaxpedseg.io.errors import InputError

_MONTH = 30 * 24 * 3600
"""How long a host that has finished waits for the others; JAX would end them after 5 minutes."""


def join_cluster(arguments: dict[str, Any]) -> None:
    """Wait for the other hosts. It must come before anything asks JAX for its devices."""
    jax.config.update("jax_enable_preemption_service", False)  # It would swallow SIGTERM.
    if arguments.get("process_id") == 0:  # JAX would always listen on every interface.
        listening = {"coordinator_bind_address": _listening(arguments["coordinator_address"])}
        arguments = arguments | listening
    visible = {k: v for k, v in jax.config.values.items() if k.endswith("_visible_devices")}
    try:
        jax.distributed.initialize(**arguments, shutdown_timeout_seconds=_MONTH)
    except ValueError as error:
        raise InputError(f"--cluster found no cluster: {error}") from None
    if _is_alone_on_host() and "JAX_LOCAL_DEVICE_IDS" not in os.environ:
        for name, value in visible.items():  # JAX has narrowed them to one GPU for each process.
            jax.config.update(name, value)


def _listening(address: str) -> str:
    """That address alone, unless it is a name that this host takes for loopback, as on Debian."""
    host, _, port = address.rpartition(":")
    with suppress(OSError):
        found = {str(place[4][0]) for place in socket.getaddrinfo(host, None)}
        is_name = host.strip("[]") not in found and not host.lower().endswith("localhost")
        if is_name and all(ipaddress.ip_address(ip).is_loopback for ip in found):
            return f"[::]:{port}"
    return address


def _is_alone_on_host() -> bool:
    if "OMPI_COMM_WORLD_LOCAL_SIZE" in os.environ:
        return os.environ["OMPI_COMM_WORLD_LOCAL_SIZE"] == "1"
    return os.environ.get("SLURM_NTASKS") == os.environ.get("SLURM_STEP_NUM_NODES", "none")
