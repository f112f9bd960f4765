// Daily hits in a window of time. Reduce takes its own output, so on a collection, each run with
// out={"reduce": "hit_stats"} adds its window to the stored report.
//   docstore map-reduce examples/incremental_report.js access.log --scope '{"since": "2010-01-21T08:45Z"}'

var since = "1970-01-01";
var until = "9999-01-01";

function map() {
  var date = this.date;
  if (date < ISODate(since) || date >= ISODate(until)) return;
  var key = { resource: this.resource, year: date.getFullYear(), month: date.getMonth(), day: date.getDate() };
  emit(key, { count: 1 });
}

function reduce(key, values) {
  return { count: Array.sum(values.map((value) => value.count)) };
}
