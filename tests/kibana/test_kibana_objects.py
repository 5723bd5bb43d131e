import json
import subprocess
import sys
from importlib.resources import files

from esdocimg.kibana.objects import saved_objects


def test_the_shipped_file_is_current():
    printed = subprocess.run([sys.executable, "-m", "esdocimg.kibana"], capture_output=True, text=True, check=True)
    shipped = files("esdocimg.kibana").joinpath("esdocimg.ndjson").read_text()
    assert shipped == printed.stdout, "run: python -m esdocimg.kibana > esdocimg/kibana/esdocimg.ndjson"
    assert [json.loads(line)["type"] for line in shipped.splitlines()] == ["index-pattern", "search", "dashboard"]


def test_references_have_the_names_that_kibana_looks_up():
    view, search, dashboard = saved_objects("scans", "legal")
    assert view["attributes"]["title"] == "scans"
    source = json.loads(search["attributes"]["kibanaSavedObjectMeta"]["searchSourceJSON"])
    assert search["references"] == [{"type": "index-pattern", "id": view["id"], "name": source["indexRefName"]}]

    wanted = {}
    for panel in json.loads(dashboard["attributes"]["panelsJSON"]):
        if panel["type"] == "search":
            wanted[f"{panel['panelIndex']}:{panel['panelRefName']}"] = search["id"]
        else:
            [layer] = panel["embeddableConfig"]["attributes"]["state"]["datasourceStates"]["formBased"]["layers"]
            wanted[f"{panel['panelIndex']}:indexpattern-datasource-layer-{layer}"] = view["id"]
    assert {reference["name"]: reference["id"] for reference in dashboard["references"]} == wanted


def test_panels_tile_the_grid():
    grids = [panel["gridData"] for panel in json.loads(saved_objects("a", "b")[2]["attributes"]["panelsJSON"])]
    cells = [(g["y"] + down, g["x"] + across) for g in grids for down in range(g["h"]) for across in range(g["w"])]
    assert sorted(cells) == [(y, x) for y in range(max(cells)[0] + 1) for x in range(48)]
