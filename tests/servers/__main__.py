import argparse
import signal
import sys
from contextlib import suppress

from tests.servers.cluster import Cluster
from tests.servers.install import NoServerError


def main():
    parser = argparse.ArgumentParser("python -m tests.servers", description="Run OpenSearch on loopback until Ctrl-C.")
    parser.add_argument("action", choices=["start"])
    parser.add_argument("--nodes", type=int, default=1)
    parser.add_argument("--heap", default="1g", help="a node's Java heap (default: 1g)")
    parser.add_argument("--port", type=int, help="the first node's port (default: any free one)")
    parser.add_argument("--folder", help="keep the data here (default: a temporary folder, removed at the end)")
    parser.add_argument("--quick", action="store_true", help="start sooner and run slower")
    options = vars(parser.parse_args())
    del options["action"]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), Cluster(**options) as cluster:
            print(f"export ESDOCIMG_TEST_URL={cluster.url}\nexport ESDOCIMG_STORE={cluster.location}", flush=True)
            signal.pause()
    except NoServerError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
