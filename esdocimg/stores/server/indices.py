"""Find, make and remove indices, templates and aliases, touching none that esdocimg did not make."""

from __future__ import annotations

import json
import re
import secrets
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from esdocimg.errors import MissingIndexError, StoreError, UsageError
from esdocimg.features.record import FORMAT_VERSION
from esdocimg.stores.fields import Kind, Kinds
from esdocimg.stores.options import AliasMove, Layout, known_format
from esdocimg.stores.server.client import Client, Json
from esdocimg.stores.server.refusals import RefusedError

APPLICATION = "esdocimg"

_KINDS: dict[str, Kind] = {"keyword": "text", "double": "number", "boolean": "boolean", "date": "date"}


@dataclass(frozen=True)
class Index:
    name: str
    """The index itself, also where it was asked for by an alias."""
    ngram: int
    layout: Layout
    """Its `shards` and `replicas` are None where the server does not tell them, as on Serverless."""
    format: int
    identity: tuple[str | None, str | None]
    kinds: Kinds


def template(name: str, layout: Layout) -> Json:
    """index_templates/esdocimg.json, for this name and layout."""
    package = Path(__file__).parents[2]
    # A wheel carries the folder inside the package, and a checkout has it alongside.
    folder = package / "index_templates"
    body: Json = json.loads(
        ((folder if folder.is_dir() else package.parent / folder.name) / "esdocimg.json").read_bytes()
    )
    body["index_patterns"] = [name]
    settings, mappings = body["template"]["settings"], body["template"]["mappings"]
    similarity = settings["similarity"]
    for target, key, value in (
        (settings["analysis"]["tokenizer"]["grams"], "min_gram", layout.ngram),
        (settings["analysis"]["tokenizer"]["grams"], "max_gram", layout.ngram),
        (similarity["symbols"], "k1", layout.alpha),
        (similarity["symbols"], "b", layout.gamma),
        (settings, "number_of_shards", layout.shards),
        (settings, "number_of_replicas", layout.replicas),
    ):
        if value is not None:
            target[key] = value
    if layout.beta is not None:
        similarity["paper"] = _paper_weight(similarity["symbols"]["k1"], layout.beta, similarity["symbols"]["b"])
        for field in ("lines", "profiles"):
            mappings["properties"][field]["similarity"] = "paper"
    return body


def _paper_weight(alpha: float, beta: float, gamma: float) -> Json:
    """Only on request, since a server compiles it with the index, and may forbid scripts. It takes no parameters."""
    rarity = (
        f"double beta = {float(beta)!r}; return query.boost * Math.log(beta * field.docCount / term.docFreq + 1.0);"
    )
    frequency = (
        f"double alpha = {float(alpha)!r}; double gamma = {float(gamma)!r}; "
        "double relative = 1.0 * doc.length * field.docCount / field.sumTotalTermFreq; "
        "return weight * doc.freq / (doc.freq + alpha * (1.0 - gamma + gamma * relative));"
    )
    return {"type": "scripted", "weight_script": {"source": rarity}, "script": {"source": frequency}}


def _format_of(holder: Json, what: str) -> int:
    meta = holder.get("_meta", {})
    if meta.get("application") != APPLICATION:
        raise StoreError(f"{what} was not made by esdocimg, and was left as it is. Choose another name.")
    return known_format(meta.get("format"), what)


def identity(body: Json) -> tuple[str | None, str | None]:
    """Tells an index from a later one of its name, also on a server that hides its uuid."""
    return body.get("settings", {}).get("index", {}).get("uuid"), body.get("mappings", {}).get("_meta", {}).get("made")


def field_kinds(body: Json) -> Kinds:
    return _kinds(body["mappings"]["properties"].get("fields", {}))


def _kinds(mapping: Json, prefix: str = "") -> Kinds:
    kinds: Kinds = {}
    for name, field in mapping.get("properties", {}).items():
        kinds |= _kinds(field, f"{prefix}{name}.")
        if field.get("type") in _KINDS:
            kinds[prefix + name] = _KINDS[field["type"]]
    return kinds


def find_index(client: Client, name: str) -> Index | None:
    """The index that `name` is, or is the alias of."""
    found = client.find(f"/{name}")
    if not found:
        return None
    for real, body in found.items():
        if not isinstance(body, dict) or "mappings" not in body:
            raise StoreError(f"What answers at {client.url} is not Elasticsearch or OpenSearch. Check the URL.")
        version = _format_of(body["mappings"], f"The index '{real}' at {client.url}")
    if len(found) > 1:
        raise StoreError(f"The alias '{name}' stands for {len(found)} indices. Point it at one, or name one of them.")
    settings = body["settings"]["index"]
    similarity = settings["similarity"]
    ngram = int(settings["analysis"]["tokenizer"]["grams"]["min_gram"])
    beta = None
    if body["mappings"]["properties"]["lines"]["similarity"] == "paper":
        beta = float(re.findall("double beta = ([^;]+)", similarity["paper"]["weight_script"]["source"])[0])
    shards, replicas = (
        int(settings[key]) if key in settings else None for key in ("number_of_shards", "number_of_replicas")
    )
    alpha, gamma = float(similarity["symbols"]["k1"]), float(similarity["symbols"]["b"])
    kinds = field_kinds(body)
    return Index(real, ngram, Layout(ngram, alpha, beta, gamma, shards, replicas), version, identity(body), kinds)


def open_index(client: Client, name: str, *, create: bool, layout: Layout) -> Index:
    """The index is made from the template's content, so that feeding needs no right to manage templates."""
    index = find_index(client, name)
    if index is None and create:
        body = template(name, layout)["template"]
        body["mappings"]["_meta"]["made"] = secrets.token_hex(8)
        try:
            client.request("PUT", f"/{name}", body)
        except RefusedError as error:
            if error.kind != "resource_already_exists_exception":  # another feeder, or an earlier try, made it
                raise
        index = find_index(client, name)
    if index is None:
        raise MissingIndexError(
            f"There is no index '{name}' at {client.url}. `esdocimg setup` or `esdocimg index` makes one."
        )
    replace(layout, replicas=None).require(asdict(index.layout), f"The index '{name}' at {client.url}")
    return index


def require_current(client: Client, index: Index) -> None:
    """Refuse to write to an index of an earlier format. An upgrade stops its old feeders, so it must be asked for."""
    if index.format < FORMAT_VERSION:
        raise StoreError(
            f"The index '{index.name}' at {client.url} has format version {index.format}, so it can only be read. "
            f"`esdocimg setup --upgrade` brings it to {FORMAT_VERSION} at once, and keeps all its pages."
        )


def _has_template(client: Client, name: str) -> bool:
    found = (client.find(f"/_index_template/{name}") or {}).get("index_templates", [])
    for entry in found:
        _format_of(entry["index_template"], f"The index template '{name}' at {client.url}")
    return bool(found)


def set_up(client: Client, name: str, layout: Layout, alias: str | None, moving: AliasMove | None) -> list[str]:
    before = find_index(client, name)
    if before is not None and before.name != name:
        return set_up(client, before.name, layout, alias, moving)
    _has_template(client, name)
    aliased = _alias_target(client, alias, name) if alias is not None else None
    index = open_index(client, name, create=True, layout=layout)
    require_current(client, index)
    done = [f"{'Found' if before else 'Made'} the index '{name}' at {client.url}."]
    if layout.replicas is not None and layout.replicas != index.layout.replicas:
        client.request("PUT", f"/{name}/_settings", {"index": {"number_of_replicas": layout.replicas}})
        done.append(f"Set its replicas to {layout.replicas}.")
    client.request(
        "PUT",
        f"/_index_template/{name}",
        template(name, replace(index.layout, shards=layout.shards, replicas=layout.replicas)),
    )
    done.append(f"Installed the index template '{name}'.")
    if alias is not None:
        with moving(aliased, name) if moving and aliased and aliased != name else nullcontext([]) as told:
            _move_alias(client, alias, aliased, name)
        done += [f"The alias '{alias}' now stands for '{name}'.", *told]
    return done


def upgrade(client: Client, name: str) -> list[str]:
    """An upgrade only adds mappings. The old pages stay as they are, and their own `format` marks them for renewal."""
    index = find_index(client, name)
    if index is None:
        raise MissingIndexError(f"There is no index '{name}' at {client.url} to upgrade.")
    place = f"index '{index.name}' at {client.url}"
    if index.format == FORMAT_VERSION:
        return [f"The {place} has format version {FORMAT_VERSION} already."]
    body = template(index.name, index.layout)
    done = [f"Upgraded the {place} to format version {FORMAT_VERSION}. The next `esdocimg index` renews its pages."]
    try:
        if _has_template(client, index.name):
            client.request("PUT", f"/_index_template/{index.name}", body)
            done.append(f"Upgraded the index template '{index.name}'.")
    except RefusedError as error:  # An index that a feeder made has no template, and its owner no right to any.
        if error.status != 403:
            raise
    if made := index.identity[1]:  # A new `_meta` replaces the whole of the old.
        body["template"]["mappings"]["_meta"]["made"] = made
    client.request("PUT", f"/{index.name}/_mapping", body["template"]["mappings"])
    return done


def _alias_target(client: Client, alias: str, name: str) -> str | None:
    index = find_index(client, alias)
    if alias == name or (index is not None and index.name == alias):
        raise UsageError(f"'{alias}' is the name of an index, so it cannot be an alias. Choose another alias.")
    return None if index is None else index.name


def _has_pages(client: Client, name: str) -> bool:
    return bool(client.hits(name, {"size": 1, "_source": False}))


def _move_alias(client: Client, alias: str, old: str | None, new: str) -> None:
    actions: list[Json] = [{"add": {"index": new, "alias": alias}}]
    if old is not None and old != new:
        if _has_pages(client, old) and not _has_pages(client, new):
            raise UsageError(
                f"'{new}' is empty, so the alias '{alias}' stays on '{old}'. Fill it, then run this again."
            )
        actions.insert(0, {"remove": {"index": old, "alias": alias}})
    client.request("POST", "/_aliases", {"actions": actions})


def tear_down(client: Client, name: str) -> list[str]:
    index = find_index(client, name)
    if index is not None and index.name != name:
        raise UsageError(f"'{name}' is an alias of '{index.name}'. Name that index to remove it and its aliases.")
    has_template = _has_template(client, name)
    if index is None and not has_template:
        raise StoreError(f"There is no index or template '{name}' at {client.url}.")
    done = []
    if index is not None:
        client.request("DELETE", f"/{name}", ignore_unavailable="true")
        done.append(f"Removed the index '{name}' at {client.url}.")
    if has_template:
        client.request("DELETE", f"/_index_template/{name}")
        done.append(f"Removed the index template '{name}'.")
    return done
