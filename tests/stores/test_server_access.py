"""URLs, credentials and TLS, against a proxy of the test's own."""

import base64
import hashlib
import hmac
import logging
import os
import ssl
import traceback
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from esdocimg.errors import StoreError, UsageError
from esdocimg.stores import Connection, is_server, open_store, tear_down
from esdocimg.stores.server.address import resolve
from tests.servers import faults
from tests.servers.proxy import Proxy
from tests.stores.made_pages import QUICK, found, make_page, put

SECRET = "c2VjcmV0OnNlY3JldA=="


@pytest.fixture(params=["", "opensearch+"], ids=["elasticsearch", "opensearch"])
def kind(request):
    return request.param


def sent_authorization(proxy, location, **credentials):
    proxy.requests.clear()
    with pytest.raises(StoreError, match="There is no index"):
        open_store(location, index="esdocimg-test-absent", connection=Connection(**credentials))
    return proxy.requests[0].headers.get("authorization")


def test_credentials_become_one_header(proxy, kind):
    url = kind + proxy.url
    basic = "Basic " + base64.b64encode("mé:p@ss/:".encode()).decode()
    assert sent_authorization(proxy, url) is None
    assert sent_authorization(proxy, url, api_key=SECRET + "\n") == f"ApiKey {SECRET}"
    assert sent_authorization(proxy, url, user="mé", password="p@ss/:") == basic
    assert sent_authorization(proxy, url.replace("//", "//m%C3%A9:p%40ss%2F:@")) == basic


def test_the_ambient_key_goes_only_to_its_own_server(server_url, proxy, monkeypatch):
    monkeypatch.setenv("ELASTICSEARCH_API_KEY", SECRET)
    monkeypatch.delenv("ELASTICSEARCH_URL", raising=False)
    assert sent_authorization(proxy, proxy.url) is None
    monkeypatch.setenv("ELASTICSEARCH_URL", proxy.url + "/")
    assert sent_authorization(proxy, proxy.url) == f"ApiKey {SECRET}"
    assert sent_authorization(proxy, proxy.url, api_key="other") == "ApiKey other"
    with Proxy(server_url) as other:
        assert sent_authorization(other, other.url) is None
        for url in (f"{proxy.url},{other.url}", f"{proxy.url}/tenant", proxy.url.replace("http", "https")):
            assert resolve(url, Connection()).authorization is None


def test_no_secret_is_shown(proxy, kind, caplog):
    caplog.set_level(logging.DEBUG)
    url = kind + proxy.url
    for fault in (faults.drop, faults.gateway(200), faults.error(401, "security_exception")):
        proxy.inject(fault)
        for location, connection in (
            (url.replace("//", f"//me:{SECRET}@"), QUICK),
            (url, replace(QUICK, api_key=SECRET)),
        ):
            with pytest.raises(StoreError) as caught:
                open_store(location, connection=connection)
            shown = "".join(traceback.format_exception(caught.value)) + caplog.text + repr(connection)
            assert SECRET not in shown
            assert proxy.requests[-1].headers["authorization"].split()[1] not in shown
        proxy.heal()
    proxy.inject(faults.error(401, "security_exception", f"unknown key {SECRET}"))
    with pytest.raises(StoreError, match=r"unknown key \*\*\*"):
        open_store(url, connection=Connection(api_key=SECRET))


@pytest.mark.parametrize(
    ("location", "options", "message"),
    [
        ("htp://me:hunter2@example.test", {}, "URL is not valid"),
        ("https:/example.test", {}, "URL is not valid"),
        ("https://me:1/hunter2@example.test", {}, "URL is not valid"),
        ("https://me:hunter2#@example.test", {}, "URL is not valid"),
        ("https://me:hunter2", {}, "URL is not valid"),
        ("https://example.test", {"api_key": "id:hunter2"}, "Base64"),
        ("https://me:hunter2@example.test", {"api_key": "a"}, "not both"),
        ("https://example.test", {"user": "me"}, "without a password"),
        ("https://example.test", {"password": "hunter2"}, "without a user"),
        ("http://example.test", {"fingerprint": "a" * 64}, "https"),
        ("https://example.test", {"fingerprint": "abc"}, "SHA-256"),
        ("https://example.test", {"ca_file": __file__}, "cannot be read"),
        ("https://example.test", {"cloud_id": "a"}, "not both"),
        ("https://example.test", {"aws_region": "eu-west-1"}, "opensearch"),
        ("opensearch+https://me:hunter2@example.test", {"aws_region": "eu-west-1"}, "not both"),
        (None, {"cloud_id": "hunter2"}, "Cloud ID is not valid"),
    ],
)
def test_bad_addresses_are_explained(location, options, message):
    assert is_server(location, Connection(**options))
    with pytest.raises(UsageError, match=message) as caught:
        resolve(location, Connection(**options))
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_a_cloud_id_names_an_https_server():
    cloud_id = "name:" + base64.b64encode(b"cloud.test:9243$search$kibana").decode()
    address = resolve(None, Connection(cloud_id=cloud_id))
    assert (address.url, address.nodes[0].verify_certs) == ("https://search.cloud.test:9243", True)


def test_opensearch_under_a_plain_url_is_explained(server, server_url, index_name):
    if not server.opensearch:
        pytest.skip("needs OpenSearch")
    for _ in ("missing", "there"):
        with pytest.raises(StoreError, match=r"begin the URL with opensearch\+"):
            open_store(server_url, index=index_name, create=True)
        open_store(f"opensearch+{server_url}", index=index_name, create=True).close()


def test_tls_with_a_path_prefix(server_url, kind, index_name, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate = authority.issue_cert("127.0.0.1")
    certificate.configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    digest = hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate.cert_chain_pems[0].bytes().decode())).digest()

    with Proxy(server_url, tls=context, prefix="/search/es") as proxy:
        for trust in ({}, {"ca_file": str(tmp_path / "other.pem")}, {"fingerprint": "0" * 64}):
            with pytest.raises(StoreError, match="No trusted TLS connection"):
                open_store(kind + proxy.url, connection=Connection(api_key=SECRET, **trust))
        assert proxy.requests == []
        for trust in ({"ca_file": str(tmp_path / "ca.pem")}, {"fingerprint": digest.hex(":").upper()}):
            connection = replace(QUICK, **trust)
            with closing(
                open_store(f"{kind}{proxy.url}/", index=index_name, create=True, connection=connection)
            ) as store:
                proxy.inject(faults.drop, "_bulk", times=1)
                put(store, "/a", [make_page(1)])
                assert found(store, make_page(1)) == [("/a", 1)]


def test_a_ca_without_key_usage_is_trusted_also_where_python_is_strict(server_url, index_name, tmp_path, monkeypatch):
    def strict(*arguments, default=ssl.create_default_context, **options):
        context = default(*arguments, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT  # As from Python 3.13 on.
        return context

    key, name, now = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=CA"), datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.BasicConstraints(True, None), True)
    builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
    pem = builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "ca.pem").write_bytes(pem)
    monkeypatch.setattr(ssl, "create_default_context", strict)
    for host in ("127.0.0.1", "elsewhere.test"):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        trustme.CA.from_pem(pem, private).issue_cert(host).configure_cert(context)
        expected = "There is no index" if host == "127.0.0.1" else "No trusted TLS"
        with Proxy(server_url, tls=context) as proxy, pytest.raises(StoreError, match=expected):
            open_store(proxy.url, index=index_name, connection=replace(QUICK, ca_file=str(tmp_path / "ca.pem")))


def test_either_official_client_asks_for_the_api_that_both_servers_have(proxy, index_name, monkeypatch):
    monkeypatch.setattr(
        "elasticsearch._sync.client._base._COMPAT_MIMETYPE_SUB", r"application/vnd.elasticsearch+\1; compatible-with=9"
    )
    with closing(open_store(proxy.url, index=index_name, create=True)) as store:
        put(store, "/a", [make_page(1)])
    media = {request.headers.get(name) for request in proxy.requests for name in ("accept", "content-type")}
    assert media == {
        None,
        *(f"application/vnd.elasticsearch+{kind}; compatible-with=8" for kind in ("json", "x-ndjson")),
    }


def aws_signature(request, prefix, secret):
    """Worked out from what arrived, as "Create a signed AWS API request" describes it."""
    credential, names, _ = (part.partition("=")[2] for part in request.headers["authorization"].split(", "))
    scope, (path, _, query) = credential.partition("/")[2], request.path.partition("?")
    headers = "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";"))
    canonical = [request.method, prefix + path, query, headers, names, hashlib.sha256(request.body).hexdigest()]
    digest, key = hashlib.sha256("\n".join(canonical).encode()).hexdigest(), f"AWS4{secret}".encode()
    for part in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{request.headers['x-amz-date']}\n{scope}\n{digest}"]:
        key = hmac.digest(key, part.encode(), "sha256")
    return f"/eu-west-1/es/aws4_request, SignedHeaders={names}, Signature={key.hex()}"


def test_requests_are_signed_for_aws(server_url, index_name, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "none"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    connection = replace(QUICK, aws_region="eu-west-1")
    with Proxy(server_url, prefix="/domain") as proxy:
        with pytest.raises(UsageError, match="No AWS credentials"):
            open_store(f"opensearch+{proxy.url}", index=index_name, connection=connection)
        for name, value in {"ACCESS_KEY_ID": "id", "SECRET_ACCESS_KEY": SECRET, "SESSION_TOKEN": "token"}.items():
            monkeypatch.setenv(f"AWS_{name}", value)
        with closing(
            open_store(f"opensearch+{proxy.url}", index=index_name, create=True, connection=connection)
        ) as store:
            put(store, "/a", [make_page(1)])
            assert found(store, make_page(1)) == [("/a", 1)]
        tear_down(f"opensearch+{proxy.url}", index=index_name, connection=connection)
    for request in proxy.requests:
        assert request.headers["authorization"].endswith(aws_signature(request, "/domain", SECRET))
        assert request.headers["x-amz-security-token"] == "token"


@pytest.mark.parametrize(
    "location",
    ["localhost:9200", "me:hunter2@host:9200", "me:hunter2@host", "[::1]:9200/x", " https://me:hunter2@host",
     Path("https://me:hunter2@host"), "a:9200,b:9200"],
)  # fmt: skip
def test_an_address_without_its_scheme_is_no_folder(location, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match="looks like a server") as caught:
        open_store(location, create=True)
    assert ("hunter2" in str(caught.value), list(tmp_path.iterdir())) == (False, [])
