import base64
import json
import ssl

import pytest
import trustme

from esdocimg.errors import StoreError, UsageError
from esdocimg.kibana import Site, discover_link, install_objects
from esdocimg.kibana.install import _trust
from tests.kibana.mock_kibana import MockKibana

TITLES = ("scans", "scans: pages", "scans: library")


@pytest.fixture
def kibana():
    with MockKibana() as server:
        yield server
        server.shutdown()


def key_of(kibana, kind, space="default"):
    [key] = (key for key in kibana.spaces[space] if key[0] == kind)
    return key


def test_objects_are_replaced_only_on_request(kibana):
    assert install_objects(kibana.url, "scans").added == TITLES
    objects, dashboard = kibana.spaces["default"], key_of(kibana, "dashboard")
    objects[dashboard] = "edited"

    again = install_objects(kibana.url, "scans")
    assert (again.added, again.kept, objects[dashboard]) == ((), TITLES, "edited")

    assert install_objects(kibana.url, "scans", replace=True).added == TITLES
    assert objects[dashboard] != "edited"


def test_a_deleted_object_comes_back_beside_an_edited_one(kibana):
    install_objects(kibana.url, "scans")
    objects, view = kibana.spaces["default"], key_of(kibana, "index-pattern")
    objects[view] = "edited"
    del objects[key_of(kibana, "dashboard")]

    assert install_objects(kibana.url, "scans").added == ("scans: library",)
    assert len(objects) == 3
    assert objects[view] == "edited"


def test_rows_link_to_the_search_page(kibana):
    install_objects(kibana.url, "scans", Site(page_url="https://pages.example/find"))
    view, search = (
        kibana.spaces["default"][key_of(kibana, kind)]["attributes"] for kind in ("index-pattern", "search")
    )
    link = json.loads(view["fieldFormatMap"])["id"]["params"]["urlTemplate"]
    assert (link, search["columns"][-1]) == ("https://pages.example/find/#/library?page={{value}}", "id")
    for unfit in ("javascript:alert(1)", "http://host/#token=sesame", "http://ann:sesame@host"):
        with pytest.raises(UsageError, match="no login or token"):
            install_objects(kibana.url, "scans", Site(page_url=unfit))


def test_opensearch_dashboards_gets_objects_of_its_own_age(kibana):
    kibana.xsrf = "osd-xsrf"
    installed = install_objects(kibana.url, "scans", Site(opensearch=True))
    view, search = kibana.spaces["default"].values()
    assert installed.dashboard == f"{kibana.url}/app/discover#/view/{search['id']}"
    assert (view["migrationVersion"], search["migrationVersion"]) == ({"index-pattern": "7.6.0"}, {"search": "7.9.3"})
    assert not {"name", "grid", "rowHeight", "typeMigrationVersion"} & {
        *view["attributes"],
        *search["attributes"],
        *view,
    }


def test_the_clusters_authority_is_trusted_even_where_python_is_strict(tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    assert not _trust(tmp_path / "ca.pem").verify_flags & ssl.VERIFY_X509_STRICT
    with MockKibana(tls) as server:
        assert install_objects(server.url, "scans", ca_file=tmp_path / "ca.pem").added == TITLES
        server.shutdown()


def test_indices_do_not_share_objects(kibana):
    install_objects(kibana.url, "scans")
    assert not install_objects(kibana.url, "slides").kept
    assert len(kibana.spaces["default"]) == 6


@pytest.mark.parametrize(("suffix", "space"), [("/", "legal"), ("/s/legal", None), ("/s/legal/app/home#/x?y", None)])
def test_links_reach_the_objects_of_a_second_space(kibana, suffix, space):
    install_objects(kibana.url, "scans")
    installed = install_objects(kibana.url + suffix, "scans", space=space)

    root = f"{kibana.url}/s/legal/app"
    assert installed.dashboard == f"{root}/dashboards#/view/{key_of(kibana, 'dashboard', 'legal')[1]}"
    link = discover_link(kibana.url + suffix, "scans", ["a1"], space=space)
    assert link.startswith(f"{root}/discover#/view/{key_of(kibana, 'search', 'legal')[1]}?")


def test_logins_work_and_stay_out_of_messages(kibana):
    kibana.login = "ApiKey a2V5"
    assert install_objects(kibana.url, "a", api_key="a2V5").added
    kibana.login = "Basic " + base64.b64encode("ann:sé@cret".encode()).decode()
    assert install_objects(kibana.url, "b", user="ann", password="sé@cret").added
    url = kibana.url.replace("//", "//ann:s%C3%A9%40cret@")
    assert "cret" not in install_objects(url, "c").dashboard + discover_link(url, "c", ["a1"])

    kibana.login = "another"
    with pytest.raises(StoreError, match="login") as refusal:
        install_objects(url, "d")
    assert "cret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((403, {"message": "Forbidden"}, {}), "Saved Objects Management"),
        ((503, "Kibana server is not ready yet", {}), "not ready"),
        ((302, "", {"location": "/login?next=x"}), "redirects to /login"),
        ((200, "<html>", {}), "does not answer as Kibana"),
        ((400, {"error": "no handler found for uri"}, {}), "does not answer as Kibana"),
        ((422, {"message": "belongs to a more recent version"}, {}), "more recent version"),
        (
            (200, {"success": False, "errors": [{"type": "search", "id": "x", "error": {"type": "unknown"}}]}, {}),
            "refused the search",
        ),
    ],
)
def test_failures_name_their_cause(kibana, reply, message):
    kibana.canned = reply
    with pytest.raises(StoreError, match=message):
        install_objects(kibana.url, "scans")


def test_a_missing_space_and_a_stopped_server(kibana):
    with pytest.raises(StoreError, match="space exists"):
        install_objects(kibana.url, "scans", space="sales")
    kibana.shutdown()
    kibana.server_close()
    with pytest.raises(StoreError, match="Cannot reach Kibana"):
        install_objects(kibana.url, "scans")


@pytest.mark.parametrize(
    ("url", "space"),
    [
        ("localhost:5601", None),
        ("http://", None),
        ("http://ann:12/34@localhost", None),
        ("http://localhost:port", None),
        ("http://localhost", "My Space"),
    ],
)
def test_unusable_addresses(url, space):
    with pytest.raises(UsageError):
        discover_link(url, "scans", ["a1"], space=space)
