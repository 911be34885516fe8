"""Running the dashboard until it is stopped."""

import gc
import logging
import signal
import socket
import sys

from waitress import create_server

from analyzer.database.connection import connect, database_url
from analyzer.web.access import Access
from analyzer.web.app import create_app
from analyzer.web.queries import QueryPool
from collector.common.errors import FootfallError
from collector.common.terminal import tell

THREADS = 48  # most only wait for a report; with few, a quick page would queue behind slow ones
# A thread waits this long for a busy one after each of a page's hundred or so reads and writes. The default is 5 ms.
_SWITCH_SECONDS = 0.0005
MAX_HEADER_BYTES = 64 * 1024  # with the URL; sign-in cookies run to a few thousand


def serve(db: str | None, access: Access, port: int, url_prefix: str, time_limit_seconds: int) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # so that the embedded database is stopped too
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with _listener(access, port) as listener, database_url(db) as url:
        with connect(url):  # brings the schema up to date, and fails plainly
            pass
        with QueryPool(db, time_limit_seconds) as queries:
            server = create_server(
                create_app(queries, access),
                sockets=[listener],
                threads=THREADS,
                url_prefix=url_prefix,
                ident="Footfall",
                connection_limit=500,  # a browser keeps up to six open
                channel_timeout=30,
                max_request_header_size=MAX_HEADER_BYTES,
                max_request_body_size=1024,  # nothing is ever posted
            )
            host = f"[{access.address}]" if access.address.version == 6 else access.address
            path = f"/{url_prefix.strip('/')}".rstrip("/")
            tell(f"The dashboard is at http://{host}:{listener.getsockname()[1]}{path}/ (Ctrl-C stops it).")
            gc.freeze()  # the modules and templates, which no collection need look at again
            sys.setswitchinterval(_SWITCH_SECONDS)
            server.run()


def _listener(access: Access, port: int) -> socket.socket:
    family = socket.AF_INET6 if access.address.version == 6 else socket.AF_INET
    try:
        return socket.create_server((str(access.address), port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise FootfallError(f"cannot listen on {access.address}, port {port}: {cause}") from None
