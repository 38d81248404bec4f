"""Answer HTTP requests with a model."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

from raysenti.errors import UserError
from raysenti.location import PathLike
from raysenti.storage import Json
from raysenti.workflows.loading import load
from raysenti.workflows.placement import placed


@contextmanager
def serve(
    model: PathLike,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    replicas: int = 1,
    exact: bool = False,
    address: str | None = None,
) -> Iterator[Json]:
    """Serve for as long as the `with` block lasts, which is given the `url`. Port 0 takes any that is free."""
    if replicas < 1:
        raise UserError(f"--replicas cannot be {replicas}. Give 1 or more.")
    run = load(model, exact=exact)
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            port = probe.getsockname()[1]
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on {host}, port {port}: {error}. Give another --port or --host.") from None
    with placed(True, address) as placement:
        placement.use_ray(gains=True)
        from raysenti.cluster.serve import served

        with served(run, host, port, replicas):
            yield {"model": run.name, "url": f"http://{f'[{host}]' if ':' in host else host}:{port}"}
