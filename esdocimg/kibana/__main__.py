"""Print the saved objects as NDJSON, for import by hand."""

import argparse
import sys

from esdocimg.kibana.address import DEFAULT_SPACE
from esdocimg.kibana.objects import Site, saved_objects, to_ndjson
from esdocimg.stores import DEFAULT_INDEX

parser = argparse.ArgumentParser(prog="python -m esdocimg.kibana", description=__doc__)
parser.add_argument("--index", default=DEFAULT_INDEX)
parser.add_argument("--space", default=DEFAULT_SPACE)
parser.add_argument("--opensearch", action="store_true", help="for OpenSearch Dashboards")
parser.add_argument("--page-url", help="the search page, for each row to link to")
options = parser.parse_args()
sys.stdout.write(to_ndjson(saved_objects(options.index, options.space, Site(options.opensearch, options.page_url))))
