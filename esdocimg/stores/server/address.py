"""Turn a location and credentials into nodes and an Authorization header, without ever quoting a secret."""

from __future__ import annotations

import os
import re
import ssl
from dataclasses import dataclass, field
from urllib.parse import SplitResult, unquote, urlsplit

from elastic_transport import NodeConfig
from elastic_transport.client_utils import basic_auth_to_header, parse_cloud_id

from esdocimg.errors import UsageError
from esdocimg.stores.options import Connection

_OPENSEARCH = "opensearch+"
_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Address:
    url: str
    """Without credentials, for messages."""
    opensearch: bool
    nodes: list[NodeConfig]
    authorization: str | None = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)


def resolve(location: str | None, connection: Connection) -> Address:
    """`location` may list several nodes of one cluster, separated by commas."""
    if connection.cloud_id is not None:
        if location:
            raise UsageError("Give either a store or a Cloud ID, not both.")
        location = _cloud_url(connection.cloud_id)
    location = (location or "").strip()
    urls = [_split(url) for url in re.split(r",\s*(?=https?://)", location.removeprefix(_OPENSEARCH))]
    authorization, secret = _credentials(urls, connection)
    if connection.aws_region:
        if not location.startswith(_OPENSEARCH):
            raise UsageError("An AWS region is for Amazon OpenSearch Service. Begin its URL with opensearch+https://.")
        if authorization:
            raise UsageError("Give either an AWS region or a login, not both.")
        if not re.fullmatch(r"[a-z0-9-]+", connection.aws_region):
            raise UsageError("The AWS region is not valid. Write it as in eu-west-1.")
    return Address(
        url=",".join(f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}" for url in urls),
        opensearch=location.startswith(_OPENSEARCH),
        nodes=[_node(url, connection) for url in urls],
        authorization=authorization,
        secrets=(authorization.split()[1], secret) if authorization and secret else (),
    )


def _cloud_url(cloud_id: str) -> str:
    try:
        address = parse_cloud_id(cloud_id).es_address
    except ValueError:
        address = None
    if address is None:
        raise UsageError("The Cloud ID is not valid. Copy it from the deployment's page in Elastic Cloud.")
    return f"https://{address[0]}:{address[1]}"


def _split(text: str) -> SplitResult:
    try:
        url = urlsplit(text)
        # A password with an unescaped / ? or # spills out of its place, and must not be taken for a path.
        if url.scheme in _PORTS and url.hostname and url.port != 0 and not re.search(r"[?#\s]|//[^/]*/.*@", text):
            return url
    except ValueError:
        pass
    raise UsageError(
        "The server's URL is not valid. Write https://HOST:PORT/PREFIX for Elasticsearch or "
        "opensearch+https://HOST:PORT/PREFIX, and percent-encode any password in it."
    )


def _server(url: SplitResult) -> tuple[object, ...]:
    return url.scheme, url.hostname, url.port or _PORTS[url.scheme], url.path.rstrip("/")


def _credentials(urls: list[SplitResult], connection: Connection) -> tuple[str | None, str | None]:
    """The header, and the secret in it."""
    user = connection.user or unquote(urls[0].username or "")
    password = connection.password or unquote(urls[0].password or "")
    if connection.api_key and user:
        raise UsageError("Give either an API key or a user and password, not both.")
    if user:
        if not password:
            raise UsageError("A user was given without a password.")
        return basic_auth_to_header((user, password)), password
    if password and not connection.api_key:
        raise UsageError("A password was given without a user.")
    api_key = (connection.api_key or _ambient_key(urls)).strip()
    if not api_key:
        return None, None
    if not re.fullmatch(r"[\w+/=-]+", api_key, re.ASCII):
        raise UsageError("The API key is not valid. Use its Base64 form, which Elasticsearch calls 'encoded'.")
    return f"ApiKey {api_key}", api_key


def _ambient_key(urls: list[SplitResult]) -> str:
    """ELASTICSEARCH_API_KEY belongs to the server in ELASTICSEARCH_URL, and goes to no other."""
    try:
        owner = _server(_split(os.environ.get("ELASTICSEARCH_URL", "").strip()))
    except UsageError:
        return ""
    return os.environ.get("ELASTICSEARCH_API_KEY", "") if all(_server(url) == owner for url in urls) else ""


def _node(url: SplitResult, connection: Connection) -> NodeConfig:
    node = NodeConfig(
        url.scheme, url.hostname or "", url.port or _PORTS[url.scheme], url.path.rstrip("/"), connections_per_node=32
    )
    if url.scheme == "http":
        if connection.ca_file or connection.fingerprint:
            raise UsageError("A CA file or a fingerprint needs an https URL.")
        return node
    if connection.ca_file and connection.fingerprint:
        raise UsageError("Give either a CA file or a fingerprint, not both.")
    if connection.fingerprint:
        fingerprint = connection.fingerprint.strip().replace(":", "")
        if not re.fullmatch(r"[0-9a-fA-F]{64}", fingerprint):
            raise UsageError("The fingerprint must be SHA-256: 64 hexadecimal digits, with or without colons.")
        return node.replace(ssl_assert_fingerprint=fingerprint)
    if connection.ca_file:
        try:
            context = ssl.create_default_context(cafile=connection.ca_file)
        except OSError as error:
            raise UsageError(f"The CA file {connection.ca_file} cannot be read as PEM: {error}") from None
        # Python 3.13 refuses a CA without key usage, as Elasticsearch made them until 2025.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return node.replace(ssl_context=context)
    return node
