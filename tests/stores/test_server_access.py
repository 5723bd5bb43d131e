"""URLs, credentials and TLS, against a proxy of the test's own."""

import base64
import hashlib
import logging
import ssl
import traceback
from contextlib import closing
from dataclasses import replace

import pytest
import trustme

from esdocimg.errors import StoreError, UsageError
from esdocimg.stores import Connection, is_server, open_store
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
