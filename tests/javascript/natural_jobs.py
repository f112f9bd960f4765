"""Jobs as people write them, on hits and on orders. Each is a map, a reduce and perhaps a finalize."""
# ruff: noqa: E501

import random
from datetime import datetime, timedelta

from bson import Code, Int64, ObjectId

SUM = "function (key, values) { return Array.sum(values); }"
COUNT = "function (k, vals) { var n = 0; for (var i in vals) n += vals[i].count; return {count: n}; }"
LIST = "function (key, values) { return {all: values}; }"

SCOPE = {
    "names": {"200": "OK", "404": "Not found"},
    "stop": ["a", "the"],
    "limit": 5000,
    "since": datetime(2024, 3, 2),
    "pad": Code("function (n) { return n < 10 ? '0' + n : '' + n; }"),
    "text": {"first": Code("function (s) { return s.charAt(0).toUpperCase(); }")},
}

# The translator follows these.
KEYS = [
    "this.status",
    "this['status'] + ''",
    "Math.floor(this.status / 100) + 'xx'",
    "names[this.status] || 'other'",
    "this.status >= 400 ? 'bad' : this.status === 200 ? 'good' : null",
    "this.bytes - this.bytes % 1000",
    "parseInt(this.bytes / limit) * limit",
    "Math.round(Math.log(this.bytes + 1))",
    "Math.min(this.bytes, 100) | 0",
    "(this.bytes / 1024).toFixed(1)",
    "this.referrer || 'direct'",
    "this.referrer ?? this.user?.name",
    "typeof this.referrer",
    "this.referrer == null",
    "this.user && this.user.name",
    "{page: this.page, who: this.visitor}",
    "[this.status, this.page.length]",
    "this.page.split('/')[1]",
    "this.page.split('.').pop()",
    "this.page.replace(/\\d+/g, ':id').toUpperCase()",
    "/BLOG/gi.test(this.page)",
    "new RegExp('^/b').test(this.page)",
    "(this.page.match(/\\.(\\w+)$/) || [])[1]",
    "this.page.substring(0, this.page.lastIndexOf('/') + 1)",
    "`${this.status} ${this.page}`",
    "text.first(this.page.slice(1))",
    "this.date.getFullYear() + '-' + pad(this.date.getMonth() + 1) + '-' + pad(this.date.getDate())",
    "new Date(this.date.getFullYear(), this.date.getMonth(), this.date.getDate(), this.date.getHours())",
    "Date.UTC(this.date.getUTCFullYear(), this.date.getUTCMonth())",
    "this.date.toISOString().slice(0, 10)",
    "this.date.toISOString().substr(0, 13)",
    "this.date.toJSON().substring(5, 16)",
    "this.date.toISOString().split('T')[0]",
    "this.date.toDateString()",
    "['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat'][this.date.getDay()]",
    "new Date(Math.floor(this.date / 3600000) * 3600000)",
    "new Date(this.date.getTime() - this.date.getTime() % 900000)",
    "this.date > since",
    "this.date instanceof Date",
    "this._id.getTimestamp().getDate()",
    "NumberInt(this.status)",
    "NumberLong(this.status)",
    "this.long + 1",
    "this.tags.length",
    "this.tags.indexOf('a') != -1",
    "this.tags.map(function (t) { return t.toUpperCase(); }).sort().join('+')",
    "this.tags.filter((t) => !stop.includes(t))",
    "this.tags.some((t) => t > 'b')",
    "this.items.find((it) => it.qty > 1)?.sku",
    "'user' in this",
    "this.hasOwnProperty('referrer')",
    "hex_md5(this.page).slice(0, 2)",
]
BODIES = [
    "if (!this.tags) { return; } for (index in this.tags) { emit(this.tags[index], 1); }",
    "this.tags.forEach(function (tag) { emit(tag, 1); });",
    "this.tags.forEach(function (tag) { emit(tag + this.status, 1); }, this);",
    "this.tags.forEach(function (tag) { emit(tag + this.status, 1); }.bind(this));",
    "var self = this; this.tags.forEach(function (tag, i) { emit([tag, i], self.bytes); });",
    "for (const {sku, qty, price} of this.items) emit(sku, qty * price);",
    "for (var i = 0, n = this.items.length; i < n; ++i) { var it = this.items[i]; emit(it.sku, it.qty); }",
    "for (let i = this.tags.length - 1; i >= 0; i--) if (this.tags[i] !== 'a') emit(this.tags[i], i);",
    "for (var i = 0; i < this.tags.length - 1; i++) emit(this.tags[i] + ' ' + this.tags[i + 1], 1);",
    "var t = this.tags; for (var i = 0; i < t.length; i++) for (var j = i + 1; j < t.length; j++)"
    " emit({a: t[i], b: t[j]}, 1);",
    "for (var name in this.user) if (this.user.hasOwnProperty(name)) emit(name, 1);",
    "for (var key in this) emit(key, 1);",
    "for (var key in this) { if (this.hasOwnProperty(key) && this[key] !== null) emit([key, typeof this[key]], 1); }",
    "emit(this.status, this.items.reduce((sum, it) => sum + it.qty * it.price, 0));",
    "var n = 0; this.tags.forEach(function (t) { if (t != 'a') n++; }); emit(n, 1);",
    "var total = 0; for (var i = 0; i < this.items.length; i++) total += this.items[i].qty; emit(this.status, total);",
    "Object.keys(this).forEach(function (key) { emit(key, 1); });",
    "Object.keys(this.user || {}).forEach((name) => emit(name + '=' + this.user[name], 1));",
    "var d = new Date(this.date); d.setHours(0, 0, 0, 0); emit(d, 1);",
    "var d = this.date; d.setMinutes(0); d.setSeconds(0); d.setMilliseconds(0); emit(this.date, 1);",
    "var d = new Date(this.date.getTime()); d.setDate(d.getDate() - d.getDay()); emit(d.toDateString(), 1);",
    "var parts = this.page.split('/'); parts.shift(); emit(parts.shift(), parts.length);",
    "var pair = [this.page, this.visitor || '']; pair.sort(); emit(pair.join(), 1);",
    "var kind; switch (this.status) { case 200: case 304: kind = 'ok'; break; case 404: { kind = 'lost'; break; }"
    " default: kind = 'other'; } emit(kind, 1);",
    "function size(n) { if (n < 100) return 'S'; else if (n < limit) return 'M'; return 'L'; } emit(size(this.bytes), 1);",
    "const day = (d, sep = '/') => [d.getMonth() + 1, d.getDate()].join(sep); emit(day(this.date), 1);",
    "const {status, bytes} = this; const [, top] = this.page.split('/'); emit({status, top}, bytes);",
    "var key = {}; key.status = this.status; if (this.referrer) key.from = this.referrer; emit(key, 1);",
    "var limits = [10, 1000, 100000]; for (var i = 0; i < limits.length; i++)"
    " if (this.bytes < limits[i]) { emit(limits[i], 1); break; }",
    "emit('all', 1); if (this.status != 200) emit('errors', 1); emit(this.status, this.bytes);",
    "if (this.status == 500) throw new Error('never'); emit(0, this.bytes);",
    "emit(this.page.replace(/[a-z]/, function (c) { return c.toUpperCase(); }), 1);",
    "emit(this.tags.sort((a, b) => (a < b ? 1 : -1)).join(), ~~(this.bytes / 10) | 1);",
    "function ending(p) { var i = p.length; while (i > 0 && p[i - 1] != '.') i--; return p.slice(i); } emit(ending(this.page), this.bytes);",
    "const name = (user) => { try { return user.name; } catch (e) { return stop[0]; } }; emit(name(this.user), this.bytes);",
]
# V8 runs these whole, once for each distinct input.
OTHER_BODIES = [
    "var re = /\\w+/g, m; while ((m = re.exec(this.page)) !== null) emit(m[0], 1);",
    "function count(...all) { return all.length; } emit(count(this.page, this.status), 1);",
    "new Set(this.tags).forEach(function (tag) { emit(tag, 1); });",
    "try { emit(this.user.name, 1); } catch (e) { emit('nobody', 1); }",
    "var seen = {}; this.tags.forEach(function (t) { seen[t] = (seen[t] || 0) + 1; }); for (t in seen) emit(t, seen[t]);",
]
WHOLE_JOBS = [
    ("emit(this.status, {count: 1})", COUNT, None),
    ("emit(this.status, {count: NumberInt(1)})", COUNT, None),
    ("emit(this.status, this.user)", LIST, None),
    ("emit(this.status, {who: this.visitor, at: this.date, items: this.items, tags: this.tags})", LIST, None),
    ("emit(this.status, this.long)", "function (k, v) { return NumberLong(Array.sum(v)); }", None),
    ("emit(this.status, this.bytes)", "function (k, v) { return Math.max.apply(Math, v); }", None),
    ("emit(this.status, this.date)", "function (k, v) { return v.reduce((a, b) => (b < a ? b : a)); }", None),
    ("emit(this.status, this.page)", "function (k, v) { return v.join(' '); }", None),
    ("emit(this.page, null)", "function (k, v) { return null; }", None),
    (
        "for (var idx = 0; idx < this.items.length; idx++)"
        " emit(this.items[idx].sku, {count: 1, qty: this.items[idx].qty});",
        "function (keySKU, countObjVals) { reducedVal = {count: 0, qty: 0};"
        " for (var idx = 0; idx < countObjVals.length; idx++) { reducedVal.count += countObjVals[idx].count;"
        " reducedVal.qty += countObjVals[idx].qty; } return reducedVal; }",
        "function (key, reducedVal) { reducedVal.avg = reducedVal.qty / reducedVal.count; return reducedVal; }",
    ),
    (
        "emit(this.page, {page: this.page, total: this.bytes, count: 1, mean: 0})",
        "function (key, values) { var r = {page: key, total: 0, count: 0, mean: 0};"
        " values.forEach(function (v) { r.total += v.total; r.count += v.count; }); return r; }",
        "function (key, r) { if (r.count > 0) r.mean = r.total / r.count; return r; }",
    ),
    (
        "emit(this.status, {min: {page: this.page, bytes: this.bytes}, max: {page: this.page, bytes: this.bytes}})",
        "function (key, values) { var res = values[0]; for (var i = 1; i < values.length; i++) {"
        " if (values[i].min.bytes < res.min.bytes) res.min = values[i].min;"
        " if (values[i].max.bytes > res.max.bytes) res.max = values[i].max; } return res; }",
        None,
    ),
    (
        "var hours = {}; hours[this.date.getHours()] = 1; emit(this.status, hours)",
        "function (k, vs) { var r = {}; vs.forEach((v) => { for (var h in v) r[h] = (r[h] || 0) + v[h]; }); return r; }",
        None,
    ),
    (
        "emit(this.status, {pages: {[this.page]: true}})",
        "function (k, vs) { var pages = {}; for (const v of vs) for (const p in v.pages) pages[p] = true; return {pages}; }",
        "function (k, v) { return Object.keys(v.pages); }",
    ),
    (
        "emit(this.status, {times: [this.date.getTime()]})",
        "function (k, vs) { var all = []; vs.forEach((v) => { all = all.concat(v.times); }); return {times: all}; }",
        "function (k, v) { return v.times.sort((a, b) => a - b)[v.times.length >> 1]; }",
    ),
]


def as_map(body):
    return f"function () {{ {body} }}"


def documents(count, seed=1):
    rng, start = random.Random(seed), datetime(2024, 2, 28, 22)
    pages = ["/", "/blog/2024/first.html", "/blog/7", "/about.html", "/img/é.png", "/b"]
    made = []
    for number in range(count):
        document = {
            "_id": ObjectId(f"{1_709_000_000 + 9000 * number:08x}{number:016x}"),
            "status": rng.choice([200, 200, 200, 304, 404, 503]),
            "bytes": rng.choice([0, rng.randrange(200_000), rng.randrange(200)]),
            "long": Int64(rng.randrange(9)),
            "page": rng.choice(pages),
            "date": start + timedelta(milliseconds=rng.randrange(6 * 86_400_000)),
            "tags": rng.choices(["a", "b", "c", "the"], k=rng.randrange(4)),
            "items": [
                {"sku": rng.choice("xyz"), "qty": rng.randint(1, 3), "price": rng.randint(1, 9) / 4}
                for _ in range(rng.randrange(3))
            ],
            "referrer": rng.choice([None, "", "http://example.com/"]),
            "visitor": rng.choice([None, "ann", "bob"]),
            "user": {"name": rng.choice(["ann", "bob"]), "age": rng.randrange(3)},
        }
        optional = ("referrer", "visitor", "user")
        made.append({name: it for name, it in document.items() if name not in optional or rng.random() < 0.7})
    return made
