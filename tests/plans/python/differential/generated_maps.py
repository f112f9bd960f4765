"""Random maps with statements, helpers, classes, iterators and objects from the standard library."""

import re

# Each map starts with one variable of each type, so that any statement can follow any other.
VARIABLES = {
    "n": "number",
    "s": "text",
    "xs": "list",
    "ys": "list",
    "d": "dict",
    "st": "set",
    "it": "iterator",
    "o": "object",
}

# Each <name> is replaced by one of that name's forms. Those of the first list have no further <name>.
GRAMMAR = {
    "number": (
        [
            "$n",
            "this.status",
            "this.geo.spot[0]",
            "2",
            "this.get('score', 0)",
            "len($xs)",
            "len($d)",
            "len($st)",
        ],
        ["(<number> + <number>)", "(<number> % 3)", "len(<list>)", "len(<set>)", "max(<number>, <number>)"],
        ["sum(len(x) for x in <iterable>)", "<dict>.get(<text>, 0)", "(<number> if <test> else <number>)"],
        ["drain(<list>)", "<object>.hits", "Point(<number>).x", "<list>.count(<text>)", "same(<number>)"],
    ),
    "text": (
        ["$s", "this.country", "this.path", "'tea'", "this.get('user', '')"],
        [
            "<text>.upper()",
            "<text>[:2]",
            "(<text> + <text>)",
            "'-'.join(<iterable>)",
            "str(<number>)",
            "str(<list>)",
            "f'{$xs}'",
        ],
        [
            "first(<iterable>, '')",
            "next(<iterator>, '')",
            "max(<iterable>, default='')",
            "(take(<iterator>) or '')",
        ],
        ["fresh_digest(<text>)", "digest(hashlib.md5(), <text>)", "parse_agent(<text>).browser.family"],
    ),
    "test": (
        ["this.status > 300", "'user' in this", "$xs", "$n", "$s in $st", "$s in $d"],
        [
            "<number> < <number>",
            "<text> in <iterable>",
            "(<test> and <test>)",
            "(<test> or <test>)",
            "not <list>",
        ],
        ["any(x == <text> for x in <iterable>)", "<list> == <list>", "any(<iterator>)"],
    ),
    "list": (
        ["$xs", "$xs", "$ys", "this.tags", "this.text.split()", "[]", "['a', this.country]"],
        [
            "list(<iterable>)",
            "sorted(<iterable>)",
            "[<text>]",
            "<list>[1:]",
            "(<list> + <list>)",
            "<list>.copy()",
        ],
        [
            "[x + <text> for x in <iterable>]",
            "[x for x in <iterable> if x > <text>]",
            "(<list> or <list>)",
            "[*<iterable>]",
        ],
        [
            "same(<list>)",
            "same_or_none(<list>)",
            "push(<list>, <text>)",
            "max(<list>, <list>)",
            "[<list>, []][0]",
        ],
        ["Pair(<list>, 1).left", "<object>.pages", "{'k': <list>}['k']", "(<list> if <test> else <list>)"],
    ),
    "dict": (
        ["$d", "$d", "{}", "{'tea': 1}", "Counter(this.tags)", "Counter()", "dict(RATES)"],
        [
            "{<text>: <number>}",
            "{x: len(x) for x in <iterable>}",
            "dict.fromkeys(<iterable>, 0)",
            "{**<dict>}",
        ],
        ["same(<dict>)", "<dict>.copy()", "histogram(<list>)", "Counter(<iterable>)", "defaultdict(int)"],
    ),
    "set": (
        ["$st", "$st", "set()", "set(this.tags)", "{this.country, 'tea'}", "words_of(this.text)"],
        [
            "set(<iterable>)",
            "(<set> | <set>)",
            "(<set> - STOP)",
            "{x[:1] for x in <iterable>}",
            "same(<set>)",
        ],
        ["(<dict>.keys() & <set>)", "<set>.union(<iterable>)", "[<set>][0]"],
    ),
    "iterator": (
        ["$it", "$it", "iter(this.tags)", "reversed(this.tags)", "prefixes(this.path)"],
        [
            "iter(<iterable>)",
            "(x.lower() for x in <iterable>)",
            "map(str.title, <iterable>)",
            "filter(None, <iterable>)",
        ],
        [
            "chain(<iterable>, <iterable>)",
            "islice(<iterable>, 2)",
            "islice(cycle('ab'), 3)",
            "repeat(<text>, 2)",
        ],
        ["(a + b for a, b in zip(<iterable>, <iterable>))", "(x for _, x in enumerate(<iterable>))"],
    ),
    "iterable": (
        ["$xs", "this.tags", "('a', 'b')"],
        ["<list>"],
        ["<list>", "<set>", "<iterator>", "<dict>", "deque(<list>)"],
    ),
    "object": (
        ["$o", "$o", "Stats()"],
        ["Stats(<number>)", "Stats(1, 0, <list>)", "SimpleNamespace(hits=0, errors=0, pages=[])"],
    ),
    "key": (["1", "$s", "$n"], ["<text>", "<number>", "(<text>, <number>)", "<list>"]),
    "value": (
        ["1", "$xs", "$ys", "$d", "$st", "$o", "$n"],
        ["<number>", "<list>", "<dict>", "<set>", "{'a': <list>, 'b': <text>}"],
    ),
    "line": (
        ["emit($s, $xs)", "$n += 1", "$xs.append($s)", "$ys = $xs", "$d[$s] = $n", "$st.add($s)"],
        [
            "emit(<key>, <value>)",
            "emit(<key>, <value>)",
            *(f"${name} = <{kind}>" for name, kind in VARIABLES.items()),
        ],
        [
            "<list>.append(<text>)",
            "$xs += <list>",
            "$xs.extend(list(<iterable>))",
            "$xs.sort()",
            "$s += <text>",
            "$st |= <set>",
        ],
        [
            "<dict>[<text>] = <number>",
            "$d.update(<dict>)",
            "$d.pop(<text>, 0)",
            "tally(<dict>, <text>)",
            "push(<list>, <text>)",
        ],
        [
            "record(<object>, <number>)",
            "$o.hits += 1",
            "$n += <number>",
            "$xs, $ys = $ys, <list>",
            "$d.setdefault(<text>, 1)",
        ],
        [
            "if <test>:\n <line>",
            "if <test>:\n <line>\nelse:\n <line>",
            "if <test>:\n return",
            "if <test>:\n <line>\n <line>",
        ],
        [
            "for $s in list(<iterable>):\n <line>",
            "for $s in this.tags[:]:\n <line>\n <line>",
            "for $s in set(<iterable>):\n <line>",
        ],
        [
            "for $s in <iterable>:\n emit(<key>, <value>)",
            "for $s in list(<iterable>):\n if <test>:\n  break\n <line>",
        ],
        [
            "for $s in <iterator>:\n if <test>:\n  break",
            "while $n > 500:\n $n //= 2",
            "for $n in (1, 2):\n <line>",
        ],
        [
            "try:\n $s = <list>[1]\n <line>\nexcept IndexError:\n <line>",
            "def inner(x):\n return x + <text>\n$s = inner(<text>)",
        ],
    ),
}
STARTS = {
    "n": ["this.bytes", "0"],
    "s": ["this.country", "'a'"],
    "xs": ["[]", "this.text.split()", "[this.path]", "list(this.tags)", "this.tags"],
    "ys": ["['y']", "this.path.split('/')"],
    "d": ["{}", "{'de': this.status}", "Counter()", "dict(parse_qsl(''))", "Counter(this.tags)"],
    "st": ["set()", "set(this.tags)"],
    "it": ["iter(this.tags)", "reversed(this.tags)", "(x for x in this.tags)", "chain(this.tags, 'z')"],
    "o": ["Stats()", "Stats(this.status)"],
}


def expand(chance, text, depth=0):
    for name, groups in GRAMMAR.items():
        while f"<{name}>" in text:
            before, _, after = text.partition(f"<{name}>")
            form = chance.choice(groups[0] if chance.random() < depth / 2.5 else chance.choice(groups))
            line_start = before.rpartition("\n")[2]
            indent = "\n" + line_start[: len(line_start) - len(line_start.lstrip())]
            text = before + expand(chance, form, depth + 1).replace("\n", indent) + after
    return text


def generated_map(chance):
    body = expand(chance, "<line>\n" * chance.randint(1, 3) + "emit(<key>, <value>)")
    starts = [
        f"{name} = {chance.choice(forms)}\n"
        for name, forms in STARTS.items()
        if re.search(rf"\${name}\b", body)
    ]
    return "".join(starts) + body.replace("$", "")
