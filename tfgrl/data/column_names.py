"""What the usual column names of edge and node files say."""

import re
from collections.abc import Sequence

# Each pair is (source, target). An earlier pair wins in a file that has several.
_ROLES = (
    ("source", "target|destination|dest"),
    ("src", "dst|dest|tgt|trg"),
    ("sender", "receiver|recipient"),
    ("payer", "payee"),
    ("citing", "cited"),
    ("follower", "followee|followed|following"),
    ("caller", "callee"),
    ("origin", "destination|dest"),
    ("parent", "child"),
    ("from", "to"),
)
_KINDS = (
    "customer|client|user|member|person|account|buyer|seller|merchant|shop|store|product|item|sku"
    "|order|movie|film|actor|author|paper|article|book|song|track|artist|playlist|video|game|post"
    "|page|tag|group|student|course|patient|doctor|drug|disease|gene|protein|company|employee"
    "|device|card|business|document|airport|city"
)
_ID = "id|key|name|no|number|index|idx|code"
_NODE = f"({_KINDS}|node|vertex)?({_ID})?"
# What tells the two columns of one kind apart, as in user_a and user_b.
_SIDES = r"\d+|[a-z]|left|right|first|second|other|one|two|start|end|head|tail|in|out"


def plain(name: str) -> str:
    """The name in lower case, without spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def is_index(name: str) -> bool:
    """Whether pandas gives this name to an index without one."""
    return bool(re.fullmatch(r"|unnamed: \d+", name, re.IGNORECASE))


def is_id(name: str) -> bool:
    return bool(plain(name) and re.fullmatch(_NODE, plain(name)))


def is_time(name: str) -> bool:
    words = _words(name)
    dated = {"date", "datetime", "timestamp", "dob", "birthday", "joined", "created", "updated"}
    return bool(dated.intersection(words)) or words == ["time"] or words[1:][-1:] == ["at"]


def find_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """The source and target columns, if their names say which is which."""
    keys = [plain(name) for name in names]
    for affix in ("", _NODE):
        for roles in _ROLES:
            sources, targets = (
                [n for n, key in enumerate(keys) if re.fullmatch(f"{affix}({role}){affix}", key)]
                for role in roles
            )
            if sources and targets:
                return sources[0], targets[0]
    return None


def two_kinds(first: str, second: str) -> bool:
    """Whether the names are plainly two kinds of thing, as customer and product are."""
    kinds = [_kinds(first), _kinds(second)]
    return all(kinds) and kinds[0].isdisjoint(kinds[1])


def one_kind(first: str, second: str) -> bool:
    """Whether the names say that both columns hold the same kind of node."""
    if two_kinds(first, second):
        return False
    peers = any(re.match("friend|neighbou?r|follow|coauthor", plain(n)) for n in (first, second))
    same = stem(first) == stem(second) or bool(_kinds(first) & _kinds(second))
    return peers or same or find_ends([first, second]) is not None


def stem(name: str) -> str:
    """What is left of a name like user_a or node_id_2: user, node."""
    return "".join(word for word in _words(name) if not re.fullmatch(f"{_SIDES}|{_ID}", word))


def _kinds(name: str) -> set[str]:
    found = (re.fullmatch(f"({_KINDS})s?({_ID})?", word) for word in _words(name))
    return {match[1] for match in found if match}


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold())
