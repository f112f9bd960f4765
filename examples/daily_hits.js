// Hits for each resource and day. JavaScript counts months from 0.
//   docstore map-reduce examples/daily_hits.js access.log

function map() {
  var date = this.date;
  var key = { resource: this.resource, year: date.getFullYear(), month: date.getMonth(), day: date.getDate() };
  emit(key, { count: 1 });
}

function reduce(key, values) {
  return { count: Array.sum(values.map((value) => value.count)) };
}
