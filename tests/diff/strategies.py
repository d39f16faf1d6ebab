"""Arguments drawn from the catalog, which is generated from pulumi-gcp's own types."""

from functools import cache

from hypothesis import strategies as st

from pulumi_gcp_steady.providers.fields import meanings
from pulumi_gcp_steady.providers.fields.values import UNKNOWN
from pulumi_gcp_steady.providers.kinds import TABLES
from tests.diff import samples

tables = st.sampled_from(list(TABLES.values()))

_PIECES = (
    "https://www.googleapis.com/compute/v1/",
    "//host/",
    "projects/",
    "global/",
    "regions/",
    "zones/",
    "family/",
    "networks/",
    "images/",
    "us-central1",
    "-a",
    "/",
    "app",
    "n1-",
    "custom-",
    "debian",
    "1",
    "0",
    ".",
    ":",
    "h",
    "ms",
    "2031-01-01T06:00:00",
    "Z",
    "+02:00",
    "10.0.0.0",
    "::",
    "FREQ=",
    ";",
    ",",
    "UNSPECIFIED",
    "storage-ro",
    " ",
    "\n",
)
#: Text that is nearly a reference, a range, a time or a duration.
odd_text = st.lists(st.sampled_from(_PIECES), max_size=7).map("".join)


@cache
def _below(limit):
    return st.integers(0, limit - 1)


def _value(draw, field, unknowns):
    if unknowns and draw(_below(12)) == 11:
        return UNKNOWN
    if not field.children:
        return samples.values(field)[draw(_below(2))]
    if field.shape == "block":
        return _block(draw, field, unknowns)
    items = [_block(draw, field, unknowns) for _ in range(1 + draw(_below(2)))]
    return [item | {"name": f"pool-{i}"} for i, item in enumerate(items)] if field.keyed else items


def _block(draw, field, unknowns):
    # A refusal's token is slow to compute for a secret, on purpose.
    inputs = [child for child in field.children.values() if not (child.output or child.secret)]
    chosen = [inputs[draw(_below(len(inputs)))] for _ in range(1 + draw(_below(4)))]
    required = [child for child in inputs if child.required]
    return {child.name: _value(draw, child, unknowns) for child in dict.fromkeys([*required, *chosen])}


@st.composite
def arguments(draw, table, unknowns=False):
    return samples.BASES[table] | _block(draw, table.root, unknowns)


def respelled(draw, field, found, place):
    """`found` in the engine's camelCase, with floats, shuffled sets, defaults and other spellings."""
    if isinstance(found, list):
        items = [respelled(draw, field, item, place) for item in found]
        return draw(st.permutations(items)) if field.unordered or field.keyed else items
    if isinstance(found, dict) and field.children:
        defaults = {
            name: child.default
            for name, child in field.children.items()
            if child.default and not child.computed and name not in found and draw(st.booleans())
        }
        pairs = ((field.children[name], item) for name, item in (found | defaults).items())
        return {child.wire: respelled(draw, child, item, place) for child, item in pairs}
    if field.shape == "int":
        return float(found)
    return _respelled_text(field.meaning, found, place) if isinstance(found, str) else found


def _respelled_text(meaning, text, place):
    if isinstance(meaning, (meanings.Reference, meanings.Link)) and text.startswith("projects/"):
        return f"https://www.googleapis.com/compute/beta/{text}"
    if isinstance(meaning, meanings.Reference) and meaning.scope == "global":
        return f"global/{meaning.collection}/{text}"
    if isinstance(meaning, meanings.LastSegment):
        return f"zones/{place}/things/{text}"
    if isinstance(meaning, meanings.Scopes):
        return text.removeprefix(samples.SCOPE) if text.endswith(("bigquery", "pubsub")) else text
    if isinstance(meaning, meanings.Duration):
        return {"3600s": "1h", "7200s": "1h60m"}.get(text, text)
    if isinstance(meaning, meanings.Timestamp):
        return text.replace("Z", ".000+00:00")
    return text.swapcase() if isinstance(meaning, meanings.Caseless) else text
