"""Kibana: saved objects for an index, their import, and links and queries that run there."""

from esdocimg.kibana.install import Installed, install_objects
from esdocimg.kibana.objects import Site
from esdocimg.kibana.queries import dev_tools_request, discover_link, discover_query

__all__ = ["Installed", "Site", "dev_tools_request", "discover_link", "discover_query", "install_objects"]
