"""Questions about an access log, in the JavaScript of old mapReduce jobs.

JOBS: (name, map, reduce, finalize, the same in SQL)."""
# ruff: noqa: E501

SUM = "function (key, values) { return Array.sum(values); }"
COUNT = "function (key, values) { var count = 0; values.forEach(function (v) { count += v['count']; }); return {count: count}; }"
DAY = "date_trunc('day', date)::timestamp"
JS_DAY = "new Date(this.date.getFullYear(), this.date.getMonth(), this.date.getDate())"

JOBS = [
    (
        "status_count",
        "function () { emit(this.status, 1); }",
        SUM,
        None,
        "select status, count(*) from h group by 1",
    ),
    (
        "cookbook_day_visitor",
        """function () { day = Date.UTC(this.date.getFullYear(), this.date.getMonth(), this.date.getDate());
        emit({day: day / 1000, ip: this.ip}, {count: 1}); }""",
        COUNT,
        None,
        "select {'day': epoch(date::date), 'ip': ip}, {'count': count(*)} from h group by 1",
    ),
    (
        "uniques_object_set",
        f"function () {{ var ips = {{}}; ips[this.ip] = true; emit({JS_DAY}, {{ips: ips}}); }}",
        """function (key, values) { var ips = {};
        values.forEach(function (v) { for (var ip in v.ips) ips[ip] = true; }); return {ips: ips}; }""",
        "function (key, v) { return Object.keys(v.ips).length; }",
        f"select {DAY}, count(distinct ip) from h group by 1",
    ),
    (
        "variance_gist",
        "function () { emit(this.status, {sum: this.bytes, min: this.bytes, max: this.bytes, count: 1, diff: 0}); }",
        """function (key, values) { var a = values[0];
        for (var i = 1; i < values.length; i++) { var b = values[i];
          var delta = a.sum / a.count - b.sum / b.count, weight = (a.count * b.count) / (a.count + b.count);
          a.diff += b.diff + delta * delta * weight; a.sum += b.sum; a.count += b.count;
          a.min = Math.min(a.min, b.min); a.max = Math.max(a.max, b.max); }
        return a; }""",
        "function (key, v) { return {min: v.min, max: v.max, stddev: Math.round(Math.sqrt(v.diff / v.count))}; }",
        "select status, {'min': min(bytes), 'max': max(bytes), 'stddev': round(stddev_pop(bytes))} from h group by 1",
    ),
    (
        "schema_keys",
        "function () { for (var key in this) { if (this[key] !== null) emit(key, 1); } }",
        SUM,
        None,
        "select * from (unpivot (select count(*) _id, count(columns(*)), count(method) protocol from h) on columns(*))",
    ),
    (
        "referrer_regex",
        r"""function () { if (!this.referrer) return; var m = this.referrer.match(/^[\w-]+:\/\/([^\/?#]+)/);
        if (m) emit(m[1].replace(/^www\./, ''), {count: 1}); }""",
        COUNT,
        None,
        "select regexp_extract(referrer, '//([^/?#]+)', 1), {'count': count(*)} from h where referrer is not null group by 1",
    ),
    (
        "path_words",
        """function () { if (!this.resource) return; var words = this.resource.toLowerCase().split(/[^a-z]+/);
        for (var i = words.length - 1; i >= 0; i--) { if (words[i]) emit(words[i], 1); } }""",
        "function (key, values) { total = 0; for (var i in values) { total += values[i]; } return total; }",
        None,
        "select w, count(*) from (select unnest(regexp_extract_all(lower(resource), '[a-z]+')) w from h) group by 1",
    ),
    (
        "sessions",
        "function () { emit(this.ip, {times: [this.date.getTime()]}); }",
        "function (key, values) { var all = []; values.forEach(function (v) { all = all.concat(v.times); }); return {times: all}; }",
        """function (key, v) { var t = v.times.sort(function (a, b) { return a - b; }), n = 1;
        for (var i = 1; i < t.length; i++) if (t[i] - t[i - 1] > 30 * 60 * 1000) n++; return n; }""",
        "select ip, 1 + count(*) filter(gap > interval 30 minute) from "
        "(select ip, date - lag(date) over (partition by ip order by date) gap from h) group by 1",
    ),
]

# In other styles: MongoDB's manual, answers on Stack Overflow, and modern syntax.
FURTHER_JOBS = [
    (
        "manual_mean",
        "function () { var key = this.resource; var value = {count: 1, qty: this.bytes}; emit(key, value); }",
        """function (keySKU, countObjVals) { reducedVal = {count: 0, qty: 0};
        for (var idx = 0; idx < countObjVals.length; idx++) {
          reducedVal.count += countObjVals[idx].count; reducedVal.qty += countObjVals[idx].qty; }
        return reducedVal; }""",
        "function (key, reducedVal) { reducedVal.avg = reducedVal.qty / reducedVal.count; return reducedVal; }",
        "select resource, {'count': count(*), 'qty': sum(bytes), 'avg': avg(bytes)} from h group by 1",
    ),
    (
        "hour_by_setters",
        "function () { var d = new Date(this.date); d.setMinutes(0); d.setSeconds(0); d.setMilliseconds(0); emit(d, 1); }",
        "function (key, values) { return values.length; }",
        None,
        "select date_trunc('hour', date), count(*) from h group by 1",
    ),
    (
        "padded_day",
        """function () { function pad(n) { return n < 10 ? '0' + n : n; } var d = this.date;
        emit(d.getFullYear() + '-' + pad(d.getMonth() + 1) + '-' + pad(d.getDate()) + ' ' + this.status, this.bytes); }""",
        SUM,
        None,
        "select strftime(date, '%Y-%m-%d ') || status, sum(bytes) from h group by 1",
    ),
    (
        "es6_errors",
        """function () { const {status, date, method} = this; if (status < 400) return;
        emit(`${date.toISOString().slice(0, 10)} ${method ?? '-'}`, 1); }""",
        "function (key, values) { return values.reduce((a, b) => a + b, 0); }",
        None,
        "select strftime(date, '%Y-%m-%d ') || coalesce(method, '-'), count(*) from h where status >= 400 group by 1",
    ),
    (
        "size_classes",
        """function () { var size; if (this.bytes < 1024) size = 'small'; else if (this.bytes < 65536) size = 'medium';
        else size = 'large'; switch (Math.floor(this.status / 100)) { case 2: case 3: emit(size, 1); break;
        default: emit('failed', 1); } }""",
        SUM,
        None,
        "select case when status // 100 not in (2, 3) then 'failed' when bytes < 1024 then 'small' when bytes < 65536 then 'medium' else 'large' end, count(*) from h group by 1",
    ),
    (
        "first_and_last_seen",
        "function () { emit(this.ip, {first: this.date, last: this.date}); }",
        """function (key, values) { var result = values[0]; values.forEach(function (v) {
        if (v.first < result.first) result.first = v.first; if (v.last > result.last) result.last = v.last; });
        return result; }""",
        None,
        "select ip, {'first': min(date), 'last': max(date)} from h group by 1",
    ),
    (
        "statuses_of_page",
        "function () { var seen = {}; seen[this.status] = 1; emit(this.resource, seen); }",
        """function (key, values) { var all = {}; values.forEach(function (v) {
        for (var s in v) all[s] = (all[s] || 0) + v[s]; }); return all; }""",
        "function (key, all) { return Object.keys(all).length; }",
        "select resource, count(distinct status) from h group by 1",
    ),
    (
        "agent_words",
        """function () { var re = /[A-Za-z]+(?=\\/)/g, m, seen = new Set();
        while ((m = re.exec(this.agent || '')) !== null) seen.add(m[0]);
        seen.forEach(function (word) { emit(word, 1); }); }""",
        SUM,
        None,
        "select w, count(*) from (select unnest(list_distinct(regexp_extract_all(agent, '([A-Za-z]+)/', 1))) w from h) group by 1",
    ),
]
